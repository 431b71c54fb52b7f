import { SESSIONS_KEPT } from '@agentdrift/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { api, client, SLOWLY_LIVE } from '../api/client.js';
import { shown } from '../format.js';
import { useMay } from '../shell/session.js';
import { DeleteButton, Dialog } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { TextBlock, Time } from '../ui/text.js';
import { Answer } from './answer.js';

function Session({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const path = { ...useAgent().path, id };
  return (
    <Dialog title="Captured session" onClose={onClose}>
      <Loaded query={api.useQuery('get', '/api/v1/agents/{name}/sessions/{id}', { params: { path } })}>
        {({ request, answer }) => (
          <>
            <TextBlock label="Request" value={request} />
            <Answer label="Answer" answer={answer} />
          </>
        )}
      </Loaded>
      <div>
        <button className="button" onClick={onClose}>
          Close
        </button>
      </div>
    </Dialog>
  );
}

export function Sessions(): ReactNode {
  const agent = useAgent();
  const may = useMay();
  const [open, setOpen] = useState<string>();
  const actions = ({ id }: { id: string }): ReactNode => (
    <>
      {may('text:read') && (
        <button className="button" onClick={() => setOpen(id)}>
          View
        </button>
      )}
      {may('agents:operate') && (
        <DeleteButton
          what="the session"
          onSubmit={() =>
            client.DELETE('/api/v1/agents/{name}/sessions/{id}', { params: { path: { ...agent.path, id } } })
          }
        >
          <p>Its results in past replays go with it.</p>
        </DeleteButton>
      )}
    </>
  );
  return (
    <Card title="Captured sessions" note={`Model calls that can be sent again. Up to ${SESSIONS_KEPT} are kept.`} flush>
      <Loaded
        query={api.useQuery('get', '/api/v1/agents/{name}/sessions', { params: { path: agent.path } }, SLOWLY_LIVE)}
      >
        {({ sessions }) => (
          <Table
            label="Captured sessions"
            rows={sessions}
            rowKey={({ id }) => id}
            firstRows={10}
            empty={
              <Empty title="No sessions yet">
                A model call is captured when its span has a <code>request</code>, with its messages and parameters in
                full.
              </Empty>
            }
            columns={[
              { title: 'Captured', cell: ({ captured_at }) => <Time at={captured_at} relative /> },
              {
                title: 'Run',
                cell: ({ run_id }) => (
                  <Link className="mono clip run-id" href={agent.href(['runs', run_id])}>
                    {run_id}
                  </Link>
                ),
              },
              { title: 'Model', desktop: true, cell: ({ model }) => <code>{model}</code> },
              { title: 'Environment', desktop: true, cell: ({ environment }) => environment },
              {
                title: 'Latency',
                kind: 'number',
                desktop: true,
                cell: ({ measures }) => shown(measures.latency_ms, 'ms'),
              },
              {
                title: 'Tokens out',
                kind: 'number',
                desktop: true,
                cell: ({ measures }) => shown(measures.output_tokens),
              },
              { title: 'Cost', kind: 'number', desktop: true, cell: ({ measures }) => shown(measures.cost_usd, 'usd') },
              { title: 'Actions', kind: 'actions', cell: actions },
            ]}
          />
        )}
      </Loaded>
      {open && <Session id={open} onClose={() => setOpen(undefined)} />}
    </Card>
  );
}
