import { type AlertRoute, SEVERITIES, type Severity } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, client } from '../api/client.js';
import { asWords } from '../format.js';
import { useMay } from '../shell/session.js';
import { Choices, type Entries, Input, type Option, Select } from '../ui/fields.js';
import { DeleteButton, FormButton } from '../ui/forms.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Chips } from '../ui/text.js';

const save = (routes: AlertRoute[]): Promise<unknown> => client.PUT('/api/v1/alert-routes', { body: { routes } });

function readRoute(entries: Entries): AlertRoute {
  const integrations = entries.all('integrations');
  if (integrations.length === 0) throw new Error('Choose at least one integration.');
  return {
    agent: entries.optional('agent') ?? '*',
    environment: entries.optional('environment') ?? '*',
    min_severity: entries.text<Severity>('min_severity'),
    integrations,
  };
}

function RouteFields({ route }: { route?: AlertRoute }): ReactNode {
  return (
    <>
      <div className="form-grid">
        <Input name="agent" label="Agent" placeholder="*" hint="* stands for any text." defaultValue={route?.agent} />
        <Input name="environment" label="Environment" placeholder="*" defaultValue={route?.environment} />
      </div>
      <Select
        name="min_severity"
        label="Least severity"
        options={SEVERITIES.map((severity): Option => [severity, asWords(severity)])}
        defaultValue={route?.min_severity}
      />
      <Loaded query={api.useQuery('get', '/api/v1/integrations')}>
        {({ integrations }) => (
          <Choices
            label="Send to"
            name="integrations"
            options={integrations.map(({ name }) => name)}
            chosen={route?.integrations ?? []}
            hint={integrations.length === 0 && 'Add an integration first.'}
          />
        )}
      </Loaded>
    </>
  );
}

export function Routes(): ReactNode {
  const mayManage = useMay()('project:manage');
  const query = api.useQuery('get', '/api/v1/alert-routes');
  const routes = (query.data?.routes ?? []) as AlertRoute[];
  const add = (
    <FormButton
      label="Add a route"
      icon={Plus}
      submit="Add"
      onSubmit={(entries) => save([...routes, readRoute(entries)])}
    >
      <RouteFields />
    </FormButton>
  );
  const actions = (route: AlertRoute): ReactNode => (
    <>
      <FormButton
        label="Edit"
        title="Edit the route"
        submit="Save"
        onSubmit={(entries) => save(routes.with(routes.indexOf(route), readRoute(entries)))}
      >
        <RouteFields route={route} />
      </FormButton>
      <DeleteButton what="the route" onSubmit={() => save(routes.filter((other) => other !== route))} />
    </>
  );
  return (
    <Card
      title="Routes"
      note="Every route that matches applies. What none matches goes to the integrations that no route names."
      aside={mayManage && query.data && add}
      flush
    >
      <Loaded query={query}>
        {() => (
          <Table
            label="Routes"
            rows={routes}
            empty={<Empty title="No routes">Every alert goes to every integration.</Empty>}
            columns={[
              { title: 'Agent', cell: ({ agent }) => <code>{agent}</code> },
              { title: 'Environment', cell: ({ environment }) => <code>{environment}</code> },
              { title: 'Least severity', cell: ({ min_severity }) => asWords(min_severity) },
              { title: 'Send to', cell: ({ integrations }) => <Chips items={integrations} /> },
              mayManage && { title: 'Actions', kind: 'actions', cell: actions },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
