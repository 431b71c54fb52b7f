import type { IntegrationType, IntegrationView } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api, client } from '../api/client.js';
import { useMay } from '../shell/session.js';
import { Badge } from '../ui/badges.js';
import { Input, Select } from '../ui/fields.js';
import { ActionButton, DeleteButton, FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { ShownOnce } from '../ui/text.js';
import { readTarget, TargetFields, TYPE_NAMES } from './target-fields.js';

function AddIntegration(): ReactNode {
  const [type, setType] = useState<IntegrationType>('slack');
  return (
    <FormButton
      label="Add an integration"
      icon={Plus}
      submit="Add"
      onSubmit={(entries) =>
        client.POST('/api/v1/integrations', { body: { name: entries.text('name'), ...readTarget(type, entries) } })
      }
      result={({ data }) => data?.secret && <ShownOnce label="Signing secret" value={data.secret} />}
    >
      <div className="form-grid">
        <Input name="name" label="Name" placeholder="on-call" required />
        <Select
          label="Type"
          options={Object.entries(TYPE_NAMES)}
          value={type}
          onChange={({ target }) => setType(target.value as IntegrationType)}
        />
      </div>
      <TargetFields type={type} />
    </FormButton>
  );
}

function Actions({ integration: { name, type } }: { integration: IntegrationView }): ReactNode {
  const params = { path: { name } };
  return (
    <>
      <ActionButton
        label="Test"
        action={() => client.POST('/api/v1/integrations/{name}/test', { params })}
        result={({ data }) =>
          data?.state === 'delivered' ? (
            <Notice tone="good">The test notice was delivered to {name}.</Notice>
          ) : (
            <Notice tone="bad">The test notice was not delivered. {data?.detail}</Notice>
          )
        }
      />
      <FormButton
        label="Edit"
        title={`Edit ${name}`}
        submit="Save"
        onSubmit={(entries) => client.PUT('/api/v1/integrations/{name}', { params, body: readTarget(type, entries) })}
      >
        <p>What is stored is encrypted and never read back, so give all of it again.</p>
        <TargetFields type={type} />
      </FormButton>
      <DeleteButton what={name} onSubmit={() => client.DELETE('/api/v1/integrations/{name}', { params })}>
        <p>It will get no more alerts.</p>
      </DeleteButton>
    </>
  );
}

export function Integrations(): ReactNode {
  const mayManage = useMay()('project:manage');
  return (
    <Card title="Integrations" note="Where alerts are sent." aside={mayManage && <AddIntegration />} flush>
      <Loaded query={api.useQuery('get', '/api/v1/integrations')}>
        {({ integrations }) => (
          <Table
            label="Integrations"
            rows={integrations}
            rowKey={({ name }) => name}
            empty={
              <Empty title="Nobody is told about drift yet">
                Alerts can go to Slack, PagerDuty, Teams, Alertmanager, email or a signed webhook.
              </Empty>
            }
            columns={[
              { title: 'Name', cell: ({ name }) => <strong>{name}</strong> },
              { title: 'Type', cell: ({ type }) => TYPE_NAMES[type] },
              {
                title: 'Destination',
                kind: 'prose',
                desktop: true,
                cell: ({ destination, disabled }) => (
                  <>
                    {destination} {disabled && <Badge tone="bad">Disabled: it answered 410</Badge>}
                  </>
                ),
              },
              mayManage && {
                title: 'Actions',
                kind: 'actions',
                cell: (integration) => <Actions integration={integration} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
