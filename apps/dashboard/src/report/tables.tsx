import type { Report, SignalRow, UsageComparison } from '@agentdrift/contracts';
import { directionOf, formatChange, signalNamed } from '@agentdrift/engine';
import type { ReactNode } from 'react';
import { Legend } from '../charts/legend.js';
import { NOT_RECORDED, shown } from '../format.js';
import { Badge, DIRECTION_TONES } from '../ui/badges.js';
import { Card } from '../ui/layout.js';
import { Table } from '../ui/table.js';
import { Steps } from '../ui/text.js';
import { Distributions, type Sides } from './distributions.js';
import { MAX_TRANSITIONS } from './graph-edges.js';
import { TransitionGraph } from './transition-graph.js';

const FIRST_ROWS = 8;

function Change({ row: { signal, baseline, current, change, unit, severity } }: { row: SignalRow }): ReactNode {
  const text = change === null ? NOT_RECORDED : formatChange(change, unit);
  if (!severity) return <span className="muted">{text}</span>;
  return (
    <span className={`toned ${DIRECTION_TONES[directionOf(signalNamed(signal)!, current! - baseline!)]}`}>{text}</span>
  );
}

function Paired({ shares, most }: { shares: [number, number]; most: number }): ReactNode {
  return (
    <span className="paired">
      {shares.map((share, side) => (
        <i key={side} style={{ width: `${(100 * share) / most}%` }} />
      ))}
    </span>
  );
}

const fromTo = (before: string, after: string): ReactNode => (
  <>
    <span className="muted">{before} →</span> {after}
  </>
);

function Usage({
  title,
  rows,
  legend,
  calls,
}: {
  title: string;
  rows: UsageComparison[];
  legend: ReactNode;
  calls: boolean;
}): ReactNode {
  const most = Math.max(...rows.flatMap(({ baseline, current }) => [baseline.runs, current.runs]));
  return (
    <Card title={title} aside={legend} flush>
      <Table
        label={title}
        rows={rows}
        firstRows={FIRST_ROWS}
        columns={[
          {
            title: 'Name',
            kind: 'prose',
            cell: ({ name, flagged }) => (
              <span className="row">
                <code>{name}</code>
                {flagged && <Badge tone="accent">Changed</Badge>}
              </span>
            ),
          },
          {
            title: 'Share of runs',
            desktop: true,
            cell: ({ baseline, current }) => <Paired shares={[baseline.runs, current.runs]} most={most} />,
          },
          {
            title: 'Runs using it',
            kind: 'number',
            cell: ({ baseline, current }) => fromTo(shown(baseline.runs, 'share'), shown(current.runs, 'share')),
          },
          calls && {
            title: 'Calls a run',
            kind: 'number',
            desktop: true,
            cell: ({ baseline, current }) => fromTo(shown(baseline.per_run), shown(current.per_run)),
          },
        ]}
      />
    </Card>
  );
}

/** Everything in a comparison below its findings. */
export function ReportTables({ report, sides }: { report: Report; sides: Sides }): ReactNode {
  const { signals, tools, models, patterns, transitions } = report;
  const { canary } = report.explanation;
  const scope = canary ? ` on ${canary.field} ${canary.value}` : '';
  const distributions = report.distributions.filter(({ bins }) => bins.length > 1);
  const legend = <Legend items={{ before: sides[0], after: sides[1] }} />;
  const commonest = Math.max(...patterns.flatMap(({ baseline, current }) => [baseline, current]));
  const someEdges =
    transitions.length > MAX_TRANSITIONS ? ` Only the ${MAX_TRANSITIONS} changed or most used are drawn.` : '';
  return (
    <>
      <div className="columns wide-last">
        <Card
          title="Before and after"
          note={`Means of ${shown(report.baseline_runs)} and ${shown(report.current_runs)} runs${scope}. A finding's change is in colour.`}
          flush
        >
          <Table
            label="Signals"
            rows={signals.filter(({ baseline, current }) => baseline !== null || current !== null)}
            columns={[
              { title: 'Signal', kind: 'label', cell: ({ label }) => label },
              { title: sides[0], kind: 'number', cell: ({ baseline, unit }) => shown(baseline, unit) },
              { title: sides[1], kind: 'number', cell: ({ current, unit }) => shown(current, unit) },
              { title: 'Change', kind: 'number', cell: (row) => <Change row={row} /> },
            ]}
          />
        </Card>
        {distributions.length > 0 && (
          <Card
            title="Distributions"
            note="Shares of runs, for the signals that vary. Bins widen with the value, and empty ones are left out."
            aside={legend}
          >
            <Distributions distributions={distributions} signals={signals} sides={sides} />
          </Card>
        )}
      </div>
      <div className="columns">
        {tools.length + models.length > 0 && (
          <div className="stack">
            {tools.length > 0 && <Usage title="Tool mix" rows={tools} legend={legend} calls />}
            {models.length > 0 && <Usage title="Models" rows={models} legend={legend} calls={false} />}
          </div>
        )}
        {patterns.length > 0 && (
          <Card
            title="Trajectory patterns"
            note="Distinct steps in order of first use; + marks one that repeats."
            aside={legend}
            flush
          >
            <Table
              label="Trajectory patterns"
              rows={patterns}
              firstRows={FIRST_ROWS}
              columns={[
                { title: 'Pattern', cell: ({ pattern }) => <Steps steps={pattern.split(' → ')} /> },
                {
                  title: 'Share of runs',
                  desktop: true,
                  cell: ({ baseline, current }) => <Paired shares={[baseline, current]} most={commonest} />,
                },
                {
                  title: 'Runs',
                  kind: 'number',
                  cell: ({ baseline, current }) => fromTo(shown(baseline, 'share'), shown(current, 'share')),
                },
              ]}
            />
          </Card>
        )}
      </div>
      {transitions.length > 0 && (
        <Card
          title="Step transitions"
          note={`A wider line is taken more often.${someEdges}`}
          aside={<Legend items={{ gained: 'Gained', lost: 'Lost', same: 'No finding' }} />}
          flush
        >
          <div className="scroll" tabIndex={0} role="group" aria-label="Graph">
            <TransitionGraph report={report} />
          </div>
        </Card>
      )}
    </>
  );
}
