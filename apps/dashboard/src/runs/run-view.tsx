import type { IdField, Run } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.js';
import { shown } from '../format.js';
import { href, useParameters } from '../navigation.js';
import { useMay } from '../shell/session.js';
import { OUTCOME_TONES, WordBadge } from '../ui/badges.js';
import { Card, Facts } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { Chips, pairs, Steps, TextBlock, Time } from '../ui/text.js';
import { useNarrow } from '../ui/use-narrow.js';
import { extentOf, Timeline } from './timeline.js';

const MAX_STEPS = 150;

function Overview({ run, other }: { run: Run; other?: Run }): ReactNode {
  const { fingerprint: measured, metadata, versions } = run;
  const chips = (record: Record<string, unknown>): ReactNode =>
    Object.keys(record).length > 0 && <Chips items={pairs(record)} />;
  const runsOf = (field: IdField): ReactNode =>
    run[field] !== null && (
      <Link className="mono" href={href(['agents', run.agent, 'runs'], { [field]: run[field] })}>
        {run[field]}
      </Link>
    );
  const aside = (
    <>
      {other && (
        <Link href={href(['agents', run.agent, 'runs', run.run_id], { environment: run.environment })}>Open alone</Link>
      )}
      <WordBadge word={run.status} tones={OUTCOME_TONES} />
    </>
  );
  return (
    <Card
      title={run.run_id}
      note={
        <>
          {run.agent} · {run.environment} · <Time at={run.started_at} />
        </>
      }
      aside={aside}
    >
      <Facts
        compact={other !== undefined}
        facts={[
          ['Latency', shown(measured.latency_ms, 'ms')],
          ['Steps', shown(measured.steps)],
          ['Tool calls', shown(measured.tool_calls)],
          ['Tokens in', shown(measured.input_tokens)],
          ['Tokens out', shown(measured.output_tokens)],
          ['Cost', shown(measured.cost_usd, 'usd')],
          ['Score', shown(run.eval_score)],
        ]}
      />
      <Facts
        compact
        facts={[
          ['Conversation', runsOf('conversation_id')],
          ['User', runsOf('user_id')],
          ['Versions', chips(versions)],
          ['Metadata', chips(metadata ?? {})],
          [
            other ? 'Trajectory, with the steps that the other run lacks in amber' : 'Trajectory',
            measured.trajectory.length > 0 && (
              <Steps steps={measured.trajectory} most={MAX_STEPS} against={other?.fingerprint.trajectory} />
            ),
          ],
        ]}
      />
      {!run.counted && (
        <Notice tone="neutral">
          This run is kept out of the statistics{run.incomplete && ', because its end was never recorded'}.
        </Notice>
      )}
      <TextBlock label="Error" value={run.error} />
      {(run.input ?? run.output) != null && (
        <div className={other ? 'stack tight' : 'columns'}>
          <TextBlock label="Input" value={run.input} />
          <TextBlock label="Output" value={run.output} />
        </div>
      )}
    </Card>
  );
}

export function RunView({ id }: { id: string }): ReactNode {
  const otherId = useParameters()[0].get('with');
  const first = api.useQuery('get', '/api/v1/runs/{run_id}', { params: { path: { run_id: id } } });
  const second = api.useQuery('get', '/api/v1/runs/{run_id}', { params: { path: { run_id: otherId ?? id } } });
  const narrow = useNarrow();
  const sideBySide = (a: Run, b: Run): ReactNode => {
    const scaleMs = Math.max(extentOf(a).length, extentOf(b).length);
    return (
      <>
        <div className="columns level">
          <Overview run={a} other={b} />
          <Overview run={b} other={a} />
        </div>
        <div className="columns">
          <Timeline run={a} scaleMs={scaleMs} inline />
          <Timeline run={b} scaleMs={scaleMs} inline />
        </div>
      </>
    );
  };
  return (
    <>
      {!useMay()('text:read') && (
        <Notice tone="neutral">Your role does not include prompt, answer or tool text, so it is left out.</Notice>
      )}
      <Loaded query={first}>
        {(run) =>
          otherId === null ? (
            <>
              <Overview run={run} />
              <Timeline run={run} inline={narrow} />
            </>
          ) : (
            <Loaded query={second}>{(other) => sideBySide(run, other)}</Loaded>
          )
        }
      </Loaded>
    </>
  );
}
