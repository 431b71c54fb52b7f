import type { NewErasure } from '@agentdrift/contracts';
import { type ReactNode, useState } from 'react';
import { api, client, LIVE } from '../api/client.js';
import { asWords, shown } from '../format.js';
import { WordBadge } from '../ui/badges.js';
import { type Entries, Input, Select } from '../ui/fields.js';
import { FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';

type Kind = NewErasure['kind'];

const KINDS: Record<Kind, { label: string; fields: Record<string, string> }> = {
  run: { label: 'One run', fields: { run_id: 'Run id' } },
  conversation: { label: 'All runs of a conversation', fields: { conversation_id: 'Conversation id' } },
  user: { label: 'All runs of a user', fields: { user_id: 'User id' } },
  agent: { label: 'An agent, with all its runs', fields: { agent: 'Agent' } },
  metadata: { label: 'All runs with a metadata value', fields: { key: 'Key', value: 'Value' } },
  project: { label: 'All that this project has sent', fields: { project: "The project's name, to confirm" } },
};

function Erase(): ReactNode {
  const [kind, setKind] = useState<Kind>('run');
  const fields = Object.entries(KINDS[kind].fields);
  const read = (entries: Entries): NewErasure =>
    ({ kind, ...Object.fromEntries(fields.map(([name]) => [name, entries.text(name)])) }) as NewErasure;
  return (
    <FormButton
      label="Erase data"
      submit="Erase for good"
      danger
      onSubmit={(entries) => client.POST('/api/v1/erasures', { body: read(entries) })}
    >
      <Select
        label="What"
        options={Object.entries(KINDS).map(([name, { label }]) => [name, label])}
        value={kind}
        onChange={({ target }) => setKind(target.value as Kind)}
      />
      {fields.map(([name, label]) => (
        <Input key={name} name={name} label={label} required />
      ))}
    </FormButton>
  );
}

export function Erasures(): ReactNode {
  return (
    <Card title="Erasures" note="An erasure cannot be undone." aside={<Erase />} flush>
      <Loaded query={api.useQuery('get', '/api/v1/erasures', undefined, LIVE)}>
        {({ erasures }) => (
          <Table
            label="Erasures"
            rows={erasures}
            empty={<Empty title="Nothing has been erased" />}
            columns={[
              { title: 'Asked', cell: ({ requested_at }) => <Time at={requested_at} /> },
              { title: 'By', cell: ({ requested_by }) => requested_by },
              {
                title: 'What',
                cell: ({ kind, subject }) => (
                  <>
                    {asWords(kind)} <code>{subject}</code>
                  </>
                ),
              },
              {
                title: 'State',
                cell: ({ status }) => <WordBadge word={status} tones={{ running: 'accent', done: 'good' }} />,
              },
              { title: 'Runs', kind: 'number', cell: ({ runs }) => shown(runs) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
