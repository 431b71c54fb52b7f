import { HOUR_MS, isoTime, silenceOver } from '@agentdrift/contracts';
import { BellOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import { api, client } from '../api/client.js';
import { useMay } from '../shell/session.js';
import { Input, type Option, Select } from '../ui/fields.js';
import { ActionButton, FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';

const HOURS: Option[] = [
  ['1', '1 hour'],
  ['4', '4 hours'],
  ['24', '1 day'],
  ['72', '3 days'],
  ['168', '1 week'],
  ['720', '30 days'],
];

export function SilenceButton({ agent, environment }: { agent?: string; environment?: string }): ReactNode {
  return (
    <FormButton
      label="Silence"
      icon={BellOff}
      title="Silence alerts"
      onSubmit={(entries) =>
        client.POST('/api/v1/silences', {
          body: {
            agent: entries.text('agent'),
            environment: entries.optional('environment'),
            ends_at: isoTime(Date.now() + entries.number('hours')! * HOUR_MS),
            comment: entries.text('comment'),
          },
        })
      }
    >
      <p>The watch goes on and episodes still open, but nobody is told.</p>
      <div className="form-grid">
        <Input name="agent" label="Agent" required hint="* stands for any text." defaultValue={agent} />
        <Input name="environment" label="Environment" placeholder="*" defaultValue={environment} />
      </div>
      <Select name="hours" label="For" options={HOURS} defaultValue="4" />
      <Input name="comment" label="Comment" placeholder="Why, for whoever sees it next" />
    </FormButton>
  );
}

function EndSilence({ id }: { id: string }): ReactNode {
  if (!useMay()('agents:operate')) return null;
  return (
    <ActionButton
      label="End the silence"
      action={() => client.DELETE('/api/v1/silences/{id}', { params: { path: { id } } })}
    />
  );
}

/** Ends the silence that holds back the open agent's alerts for longest. */
export function EndSilenceOfAgent(): ReactNode {
  const { name, report } = useAgent();
  const silences = api.useQuery('get', '/api/v1/silences').data?.silences ?? [];
  const silence = silenceOver(silences, { agent: name, environment: report.paging.environment });
  return silence && <EndSilence id={silence.id} />;
}

export function Silences(): ReactNode {
  return (
    <Card title="Silences" note="Those in force." aside={useMay()('agents:operate') && <SilenceButton />} flush>
      <Loaded query={api.useQuery('get', '/api/v1/silences')}>
        {({ silences }) => (
          <Table
            label="Silences"
            rows={silences}
            rowKey={({ id }) => id}
            empty={
              <Empty title="Nothing is silenced">
                A silence holds back an agent's alerts for a while, such as during a migration.
              </Empty>
            }
            columns={[
              { title: 'Agent', cell: ({ agent }) => <code>{agent}</code> },
              { title: 'Environment', cell: ({ environment }) => <code>{environment}</code> },
              { title: 'Ends', cell: ({ ends_at }) => <Time at={ends_at} relative /> },
              { title: 'By', cell: ({ created_by }) => created_by },
              { title: 'Comment', kind: 'prose', cell: ({ comment }) => comment },
              { title: 'Actions', kind: 'actions', cell: ({ id }) => <EndSilence id={id} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
