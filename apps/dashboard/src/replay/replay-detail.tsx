import { isActiveReplay, type ReplayView } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { api } from '../api/client.js';
import { counted, shown } from '../format.js';
import { Verdict } from '../report/verdict.js';
import { StatusBadge } from '../ui/badges.js';
import { Card, Facts } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';
import { VERDICT_TONES } from '../versions/gate.js';
import { Pairs } from './pairs.js';
import { Controls, kindOf, Progress, ReplayState, WHILE_ACTIVE_MS } from './progress.js';

const OUTCOMES = { pass: 'passed', fail: 'failed', inconclusive: 'was inconclusive' };
const AGAINST = { pin: 'Baseline', self_run: 'Self-run', recorded: 'Recorded' };

function Summary({ replay }: { replay: ReplayView }): ReactNode {
  const { verdict, status, done, total, reasons, failure_reason } = replay;
  const share = (value: number | null): string | null => (value === null ? null : shown(value, 'share'));
  const sentence = verdict
    ? `${kindOf(replay)} ${OUTCOMES[verdict]}, on ${counted(done, 'session')}.`
    : `${kindOf(replay)}: ${done} of ${counted(total, 'session')} replayed.`;
  return (
    <Verdict
      tone={verdict ? VERDICT_TONES[verdict] : status === 'failed' ? 'bad' : 'neutral'}
      sentence={sentence}
      actions={
        <>
          <ReplayState replay={replay} />
          <Controls replay={replay} />
        </>
      }
    >
      {isActiveReplay(status) && <Progress replay={replay} />}
      {(failure_reason !== null || reasons.length > 0) && (
        <ul>{[...new Set([failure_reason, ...reasons])].map((reason) => reason && <li key={reason}>{reason}</li>)}</ul>
      )}
      <Facts
        facts={[
          ['Started', <Time key="started" at={replay.created_at} relative />],
          ['Errors', replay.errors],
          ['Quality', share(replay.quality)],
          ['Mean distance', replay.distance !== null && shown(replay.distance)],
          ['Same tools', share(replay.tool_agreement)],
          ['Same arguments', share(replay.argument_agreement)],
          ['Cost', shown(replay.cost_usd, 'usd')],
        ]}
      />
    </Verdict>
  );
}

function Assessment({ replay: { paired, dimensions } }: { replay: ReplayView }): ReactNode {
  if (paired.length === 0) return null;
  return (
    <div className="columns wide-last">
      <Card title="Means" note="Over the sessions in which both sides recorded it." flush>
        <Table
          label="Means"
          rows={paired}
          columns={[
            { title: 'Signal', kind: 'label', cell: ({ label }) => label },
            { title: 'Recorded', kind: 'number', cell: ({ recorded, unit }) => shown(recorded, unit) },
            { title: 'New', kind: 'number', cell: ({ replayed, unit }) => shown(replayed, unit) },
            { title: 'Pairs', kind: 'number', cell: ({ pairs }) => pairs },
          ]}
        />
      </Card>
      {dimensions.length > 0 && (
        <Card title="Dimensions" flush>
          <Table
            label="Dimensions"
            rows={dimensions}
            columns={[
              { title: 'Dimension', cell: ({ label }) => label },
              {
                title: 'Status',
                cell: ({ status }) => (
                  <StatusBadge status={status} label={status === 'unknown' ? 'No baseline' : undefined} />
                ),
              },
              { title: 'Why', kind: 'prose', cell: ({ reason }) => <span className="muted">{reason}</span> },
              { title: 'Against', desktop: true, cell: ({ against }) => against && AGAINST[against] },
            ]}
          />
        </Card>
      )}
    </div>
  );
}

export function ReplayDetail({ id }: { id: string }): ReactNode {
  const query = api.useQuery(
    'get',
    '/api/v1/replays/{id}',
    { params: { path: { id } } },
    {
      refetchInterval: ({ state }) => (state.data && isActiveReplay(state.data.status) ? WHILE_ACTIVE_MS : false),
    },
  );
  return (
    <Loaded query={query}>
      {(replay) => (
        <>
          <Summary replay={replay} />
          <Assessment replay={replay} />
          <Pairs replay={replay} />
        </>
      )}
    </Loaded>
  );
}
