import type { GateCheck, GateVerdict } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import { api } from '../api/client.js';
import { shown } from '../format.js';
import { type Tone, WordBadge } from '../ui/badges.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { CopyButton, Time } from '../ui/text.js';

export const VERDICT_TONES: Record<GateVerdict, Tone> = { pass: 'good', fail: 'bad', inconclusive: 'warn' };

const margin = (value: number | null, { unit }: GateCheck): string =>
  shown(value === null ? null : Math.max(0, value), unit);

export function Gate({ field, a, b }: { field: string; a: string; b: string }): ReactNode {
  const { path, environment } = useAgent();
  const gate = api.useQuery('get', '/api/v1/agents/{name}/gate', {
    params: { path, query: { field, a, b, environment } },
  });
  const aside = gate.data && (
    <>
      <CopyButton text={gate.data.markdown} label="the verdict as Markdown" />
      <WordBadge word={gate.data.verdict} tones={VERDICT_TONES} />
    </>
  );
  return (
    <Card title="Release gate" note={gate.data?.reason} aside={aside} flush>
      <Loaded query={gate}>
        {({ checks, period }) => (
          <>
            <Table
              label="Checks"
              rows={checks}
              firstRows={6}
              columns={[
                { title: 'Check', kind: 'label', cell: ({ label }) => label },
                { title: 'Verdict', cell: ({ verdict }) => <WordBadge word={verdict} tones={VERDICT_TONES} /> },
                { title: 'Worst case', kind: 'number', cell: (check) => margin(check.worst_case, check) },
                { title: 'Tolerance', kind: 'number', cell: (check) => margin(check.tolerance, check) },
              ]}
            />
            {period && (
              <footer className="muted small">
                Judged while both ran, from <Time at={period.from} /> to <Time at={period.to} />.
              </footer>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
