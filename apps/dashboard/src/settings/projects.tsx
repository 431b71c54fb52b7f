import type { ProjectView } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client } from '../api/client.js';
import { shown } from '../format.js';
import { href } from '../navigation.js';
import { Input } from '../ui/fields.js';
import { FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';

function SetLimit({ project: { name, traces_per_second } }: { project: ProjectView }): ReactNode {
  return (
    <FormButton
      label="Set the limit"
      title={`Rate limit of ${name}`}
      submit="Save"
      onSubmit={(entries) =>
        client.PATCH('/api/v1/projects/{name}', {
          params: { path: { name } },
          body: { traces_per_second: entries.number('limit') ?? null },
        })
      }
    >
      <Input
        name="limit"
        type="number"
        min={1}
        step={1}
        label="Traces a second"
        placeholder="The installation's default"
        defaultValue={traces_per_second ?? ''}
      />
    </FormButton>
  );
}

export function Projects(): ReactNode {
  const create = (
    <FormButton
      label="Create a project"
      icon={Plus}
      submit="Create"
      onSubmit={(entries) => client.POST('/api/v1/projects', { body: { name: entries.text('name') } })}
    >
      <Input name="name" label="Name" hint="Letters, digits, dots, hyphens and underscores." required />
    </FormButton>
  );
  return (
    <Card title="Projects" note="Each has its own agents, members, keys and integrations." aside={create} flush>
      <Loaded query={api.useQuery('get', '/api/v1/projects')}>
        {({ projects }) => (
          <Table
            label="Projects"
            rows={projects}
            rowKey={({ name }) => name}
            columns={[
              { title: 'Name', cell: ({ name }) => <a href={href([], { project: name })}>{name}</a> },
              { title: 'Created', desktop: true, cell: ({ created_at }) => <Time at={created_at} relative /> },
              {
                title: 'Traces a second',
                kind: 'number',
                cell: ({ traces_per_second: limit }) => (limit === null ? 'Default' : shown(limit)),
              },
              { title: 'Actions', kind: 'actions', cell: (project) => <SetLimit project={project} /> },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
