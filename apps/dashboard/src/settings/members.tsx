import type { MemberView, Role } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client } from '../api/client.js';
import { asWords } from '../format.js';
import { type Entries, Input, Select } from '../ui/fields.js';
import { DeleteButton, FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';
import { RoleSelect } from './role-select.js';

const grant = ({ kind, name }: Pick<MemberView, 'kind' | 'name'>, entries: Entries): Promise<unknown> =>
  client.POST('/api/v1/members', { body: { kind, name, role: entries.text<Role>('role') } });

function Actions({ member }: { member: MemberView }): ReactNode {
  const { id, name, role } = member;
  return (
    <>
      <FormButton
        label="Change role"
        title={`Change the role of ${name}`}
        submit="Save"
        onSubmit={(entries) => grant(member, entries)}
      >
        <RoleSelect initial={role} />
      </FormButton>
      <DeleteButton
        label="Remove"
        what={name}
        onSubmit={() => client.DELETE('/api/v1/members/{id}', { params: { path: { id } } })}
      />
    </>
  );
}

export function Members(): ReactNode {
  const add = (
    <FormButton
      label="Add a member"
      icon={Plus}
      submit="Add"
      onSubmit={(entries) =>
        grant({ kind: entries.text<MemberView['kind']>('kind'), name: entries.text('name') }, entries)
      }
    >
      <Select
        name="kind"
        label="Kind"
        options={[
          ['person', 'A person'],
          ['group', 'A group of the identity provider'],
        ]}
      />
      <Input name="name" label="Email address or group" required />
      <RoleSelect initial="viewer" />
    </FormButton>
  );
  return (
    <Card title="Members" note="Someone with several roles has the highest." aside={add} flush>
      <Loaded query={api.useQuery('get', '/api/v1/members')}>
        {({ members }) => (
          <Table
            label="Members"
            rows={members}
            rowKey={({ id }) => id}
            empty={
              <Empty title="No members">Only the installation's administrators can sign in to this project.</Empty>
            }
            columns={[
              { title: 'Name', cell: ({ name }) => <strong>{name}</strong> },
              { title: 'Kind', desktop: true, cell: ({ kind }) => asWords(kind) },
              { title: 'Role', cell: ({ role }) => asWords(role) },
              { title: 'Added', desktop: true, cell: ({ created_at }) => <Time at={created_at} relative /> },
              { title: 'Actions', kind: 'actions', cell: (member) => <Actions member={member} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
