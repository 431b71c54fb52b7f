import { type Delivery, DELIVERY_STATES, type DeliveryState } from '@agentdrift/contracts';
import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, client, LIVE } from '../api/client.js';
import { asWords, NOT_RECORDED } from '../format.js';
import { href, useParameters } from '../navigation.js';
import { useMay } from '../shell/session.js';
import { type Tone, WordBadge } from '../ui/badges.js';
import { ActionButton } from '../ui/forms.js';
import { Card, Segmented } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';

const PAGE = 50;
const TONES: Record<DeliveryState, Tone> = { pending: 'warn', delivered: 'good', failed: 'bad', skipped: 'neutral' };

function NoticeTitle({ notice: { agent, environment, episode_id, title } }: Pick<Delivery, 'notice'>): ReactNode {
  return agent === null ? (
    title
  ) : (
    <Link href={href(['agents', agent], { environment, episode: episode_id })}>{title}</Link>
  );
}

export function Deliveries(): ReactNode {
  const [parameters, change] = useParameters();
  const state = DELIVERY_STATES.find((name) => name === parameters.get('state'));
  const offset = Number(parameters.get('offset')) || 0;
  const query = api.useQuery(
    'get',
    '/api/v1/deliveries',
    { params: { query: { state, limit: PAGE, offset } } },
    { ...LIVE, placeholderData: keepPreviousData },
  );
  const states = DELIVERY_STATES.map((name): [DeliveryState, string] => [name, asWords(name)]);
  const mayOperate = useMay()('agents:operate');
  const older = query.data?.deliveries.length === PAGE;
  return (
    <Card
      title="Deliveries"
      note="Newest first."
      aside={
        <Segmented
          label="State"
          options={[[undefined, 'All'], ...states]}
          value={state}
          onChange={(chosen) => change({ state: chosen, offset: null })}
        />
      }
      flush
    >
      <Loaded query={query}>
        {({ deliveries }) => (
          <Table
            label="Deliveries"
            rows={deliveries}
            rowKey={({ id }) => id}
            empty={<Empty title="No deliveries">Each alert shows here, with where it went and how that ended.</Empty>}
            columns={[
              { title: 'When', cell: ({ created_at }) => <Time at={created_at} relative /> },
              { title: 'State', cell: (delivery) => <WordBadge word={delivery.state} tones={TONES} /> },
              { title: 'Notice', kind: 'prose', cell: ({ notice }) => <NoticeTitle notice={notice} /> },
              { title: 'Integration', cell: ({ integration }) => integration ?? NOT_RECORDED },
              { title: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
              {
                title: 'Detail',
                kind: 'prose',
                cell: ({ detail, state: now, next_attempt_at: next }) => (
                  <span className="muted">
                    {detail}{' '}
                    {now === 'pending' && next && (
                      <>
                        Next attempt <Time at={next} relative />.
                      </>
                    )}
                  </span>
                ),
              },
              mayOperate && {
                title: 'Actions',
                kind: 'actions',
                cell: ({ id, state: now }) =>
                  now === 'failed' && (
                    <ActionButton
                      label="Send again"
                      action={() => client.POST('/api/v1/deliveries/{id}/redeliver', { params: { path: { id } } })}
                    />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      {(offset > 0 || older) && (
        <footer className="row">
          <button
            className="button quiet"
            disabled={offset === 0}
            onClick={() => change({ offset: String(Math.max(0, offset - PAGE)) })}
          >
            Newer
          </button>
          <button className="button quiet" disabled={!older} onClick={() => change({ offset: String(offset + PAGE) })}>
            Older
          </button>
        </footer>
      )}
    </Card>
  );
}
