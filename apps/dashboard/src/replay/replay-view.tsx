import { isActiveReplay, type ReplayList, type ReplaySettingsView } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { useSettings } from '../agent/settings-form.js';
import { api, LIVE } from '../api/client.js';
import { counted, shown } from '../format.js';
import { useMay } from '../shell/session.js';
import { WordBadge } from '../ui/badges.js';
import { Card, Facts } from '../ui/layout.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';
import { VERDICT_TONES } from '../versions/gate.js';
import { Controls, kindOf, Progress, ReplayState, WHILE_ACTIVE_MS } from './progress.js';
import { Sessions } from './sessions.js';
import { StartButtons } from './start.js';

function Standing({
  list: { schedule, spent_today_usd, replays },
  settings,
}: {
  list: ReplayList;
  settings: ReplaySettingsView;
}): ReactNode {
  const agent = useAgent();
  const { enabled, target, daily_limit_usd } = settings;
  const lastFailure = replays.find(({ self_run, status }) => self_run && status === 'failed')?.failure_reason;
  return (
    <>
      {!enabled && (
        <Notice tone="neutral">
          <p>
            Replay is off for this agent. Give it a target and allow replays in its{' '}
            <Link href={agent.href(['settings'])}>settings</Link>.
          </p>
        </Notice>
      )}
      {schedule.suspended_at && (
        <Notice tone="bad">
          <strong>
            The schedule was suspended at <Time at={schedule.suspended_at} />, after{' '}
            {counted(schedule.failures, 'failed self-run')} in a row.
          </strong>
          <p>{lastFailure}</p>
          <p>Mend the cause, then start a self-run: the schedule resumes once one completes.</p>
        </Notice>
      )}
      <div className="card padded row spread">
        <Facts
          facts={[
            ['Target', target ? (target.model ?? `${target.provider}, each session's model`) : 'None'],
            [
              'Next self-run',
              schedule.suspended_at ? (
                'Suspended'
              ) : schedule.next_run_at ? (
                <Time at={schedule.next_run_at} relative />
              ) : (
                'Not scheduled'
              ),
            ],
            ['Spent today', `${shown(spent_today_usd, 'usd')} of ${shown(daily_limit_usd, 'usd')}`],
          ]}
        />
        {useMay()('agents:operate') && (
          <div className="row">
            <StartButtons settings={settings} />
          </div>
        )}
      </div>
    </>
  );
}

function History({ replays }: Pick<ReplayList, 'replays'>): ReactNode {
  const agent = useAgent();
  return (
    <Card title="Replays" flush>
      <Table
        label="Replays"
        rows={replays}
        rowKey={({ id }) => id}
        firstRows={10}
        empty={
          <Empty title="No replays yet">
            A self-run shows whether the provider still answers as it did. An experiment tries a fix before it ships.
          </Empty>
        }
        columns={[
          { title: 'Replay', cell: (replay) => <Link href={agent.href(['replay', replay.id])}>{kindOf(replay)}</Link> },
          { title: 'State', cell: (replay) => <ReplayState replay={replay} /> },
          { title: 'Verdict', cell: ({ verdict }) => verdict && <WordBadge word={verdict} tones={VERDICT_TONES} /> },
          { title: 'Started', cell: ({ created_at }) => <Time at={created_at} relative /> },
          {
            title: 'By',
            desktop: true,
            cell: ({ trigger, requested_by }) => (trigger === 'schedule' ? 'The schedule' : requested_by),
          },
          {
            title: 'Done',
            kind: 'number',
            cell: (replay) => (
              <>
                {replay.done} of {replay.total}
                {isActiveReplay(replay.status) && <Progress replay={replay} />}
              </>
            ),
          },
          { title: 'Errors', kind: 'number', cell: ({ errors }) => errors },
          { title: 'Quality', kind: 'number', cell: ({ quality }) => shown(quality, 'share') },
          { title: 'Cost', kind: 'number', cell: ({ cost_usd }) => shown(cost_usd, 'usd') },
          replays.some(({ status }) => isActiveReplay(status)) && {
            title: 'Actions',
            kind: 'actions',
            cell: (replay) => <Controls replay={replay} />,
          },
        ]}
      />
    </Card>
  );
}

export function ReplayView(): ReactNode {
  const settings = useSettings(useAgent().name);
  const list = api.useQuery(
    'get',
    '/api/v1/agents/{name}/replays',
    { params: { path: useAgent().path } },
    {
      refetchInterval: ({ state }) =>
        state.data?.replays.some(({ status }) => isActiveReplay(status)) ? WHILE_ACTIVE_MS : LIVE.refetchInterval,
    },
  );
  return (
    <>
      <Loaded query={list}>
        {(loaded) => (
          <>
            <Loaded query={settings}>{({ replay }) => <Standing list={loaded} settings={replay!} />}</Loaded>
            <History replays={loaded.replays} />
          </>
        )}
      </Loaded>
      <Sessions />
    </>
  );
}
