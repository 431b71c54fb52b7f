import { ArrowLeftRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import { api } from '../api/client.js';
import { counted, shown } from '../format.js';
import { useParameters } from '../navigation.js';
import { ExplanationCards, explains } from '../report/explanation.js';
import { Findings } from '../report/findings.js';
import { ReportTables } from '../report/tables.js';
import { Categories, Verdict } from '../report/verdict.js';
import { runsWith } from '../runs/filter.js';
import { STATUS_LOOKS } from '../ui/badges.js';
import { type Option, Select } from '../ui/fields.js';
import { Facts } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Gate } from './gate.js';

const LONGEST_SIDE = 16;

function Comparison(compared: { field: string; a: string; b: string }): ReactNode {
  const { path, environment } = useAgent();
  const { field, a, b } = compared;
  const query = api.useQuery('get', '/api/v1/agents/{name}/compare', {
    params: { path, query: { ...compared, environment } },
  });
  const runs = runsWith(field, b);
  return (
    <Loaded query={query}>
      {(report) => (
        <>
          <Verdict tone={STATUS_LOOKS[report.status].tone} sentence={report.explanation.summary}>
            <Facts
              facts={[
                [
                  'Score',
                  <>
                    {report.score}
                    <span className="muted small"> / 100</span>
                  </>,
                ],
                ['Runs compared', `${shown(report.baseline_runs)} and ${shown(report.current_runs)}`],
              ]}
            />
            {report.findings.length > 0 && <Categories categories={report.categories} />}
          </Verdict>
          <div className="columns wide-first">
            {report.findings.length > 0 && (
              <div className="stack">
                <Findings findings={report.findings} runs={runs} />
                {explains(report.explanation) && <ExplanationCards explanation={report.explanation} runs={runs} />}
              </div>
            )}
            <Gate {...compared} />
          </div>
          <ReportTables
            report={report}
            sides={Math.max(a.length, b.length) > LONGEST_SIDE ? ['Baseline', 'Candidate'] : [a, b]}
          />
        </>
      )}
    </Loaded>
  );
}

export function CompareView(): ReactNode {
  const { versions } = useAgent();
  const [parameters, change] = useParameters();
  const fields = new Map([...Map.groupBy(versions, ({ field }) => field)].filter(([, values]) => values.length > 1));
  const field = parameters.get('field') ?? versions.findLast((version) => fields.has(version.field))?.field;
  if (field === undefined) {
    return (
      <div className="card">
        <Empty title="Nothing to compare yet">
          A comparison needs two values of one version field, such as <code>prompt_version</code> or <code>model</code>.
        </Empty>
      </div>
    );
  }
  const values = fields.get(field) ?? [];
  const a = parameters.get('a') ?? values.at(-2)?.value ?? '';
  const b = parameters.get('b') ?? values.at(-1)?.value ?? '';
  const options = values.toReversed().map(({ value, runs }): Option => [value, `${value} (${counted(runs, 'run')})`]);
  return (
    <>
      <div className="row fields">
        <Select
          label="Version field"
          options={[...fields.keys()]}
          value={field}
          onChange={({ target }) => change({ field: target.value, a: null, b: null })}
        />
        <Select
          label="Baseline"
          options={options}
          value={a}
          onChange={({ target }) => change({ field, a: target.value, b })}
        />
        <button className="button quiet" aria-label="Swap the two" onClick={() => change({ field, a: b, b: a })}>
          <ArrowLeftRight />
        </button>
        <Select
          label="Candidate"
          options={options}
          value={b}
          onChange={({ target }) => change({ field, a, b: target.value })}
        />
      </div>
      {a === b && values.length > 0 ? (
        <div className="card">
          <Empty title="Choose two different values" />
        </div>
      ) : (
        <Comparison field={field} a={a} b={b} />
      )}
    </>
  );
}
