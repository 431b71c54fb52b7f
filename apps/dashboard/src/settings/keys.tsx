import type { KeyView, Role } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client } from '../api/client.js';
import { asWords } from '../format.js';
import { Badge } from '../ui/badges.js';
import { Input } from '../ui/fields.js';
import { DeleteButton, FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { ShownOnce, Time } from '../ui/text.js';
import { RoleSelect } from './role-select.js';

function Standing({ apiKey: { id, name, revoked_at, expires_at } }: { apiKey: KeyView }): ReactNode {
  if (revoked_at) return <Badge tone="neutral">Revoked</Badge>;
  if (expires_at && Date.parse(expires_at) <= Date.now()) return <Badge tone="neutral">Expired</Badge>;
  return (
    <DeleteButton
      label="Revoke"
      what={name}
      onSubmit={() => client.DELETE('/api/v1/keys/{id}', { params: { path: { id } } })}
    >
      <p>Whatever uses this key is refused within seconds. It cannot be undone.</p>
    </DeleteButton>
  );
}

export function Keys(): ReactNode {
  const create = (
    <FormButton
      label="Create a key"
      icon={Plus}
      submit="Create"
      onSubmit={(entries) =>
        client.POST('/api/v1/keys', {
          body: {
            name: entries.text('name'),
            role: entries.text<Role>('role'),
            expires_at: entries.time('expires_at'),
          },
        })
      }
      result={({ data }) => <ShownOnce label="API key" value={data!.key} />}
    >
      <Input name="name" label="Name" required />
      <RoleSelect initial="ingest" />
      <Input name="expires_at" type="datetime-local" label="Expires (UTC)" hint="Left empty, it never does." />
    </FormButton>
  );
  return (
    <Card
      title="API keys"
      note="For SDKs, collectors, the CLI and CI. A key works in this project only."
      aside={create}
      flush
    >
      <Loaded query={api.useQuery('get', '/api/v1/keys')}>
        {({ keys }) => (
          <Table
            label="API keys"
            rows={keys}
            rowKey={({ id }) => id}
            empty={<Empty title="No keys">Create one with the ingest role to send traces.</Empty>}
            columns={[
              { title: 'Name', cell: ({ name }) => <strong>{name}</strong> },
              { title: 'Key', desktop: true, cell: ({ prefix }) => <code>{prefix}…</code> },
              { title: 'Role', cell: ({ role }) => asWords(role) },
              { title: 'Created', desktop: true, cell: ({ created_at }) => <Time at={created_at} relative /> },
              {
                title: 'Expires',
                cell: ({ expires_at }) => (expires_at ? <Time at={expires_at} relative /> : 'Never'),
              },
              { title: 'Actions', kind: 'actions', cell: (apiKey) => <Standing apiKey={apiKey} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
