import type { SettingsView } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { SettingsForm } from '../agent/settings-form.js';
import { api } from '../api/client.js';

import { Choices, Input } from '../ui/fields.js';

export function AgentAlerts({ settings }: { settings: SettingsView }): ReactNode {
  const integrations = api.useQuery('get', '/api/v1/integrations');
  const names = [
    ...new Set([...settings.alert_integrations, ...(integrations.data?.integrations ?? []).map(({ name }) => name)]),
  ];
  return (
    <SettingsForm
      title="Alerts"
      note="Where this agent's alerts go, and how often they repeat while an episode is open."
      read={(entries) => ({
        alert_integrations: entries.all('alert_integrations'),
        realert_minutes: entries.number('realert_minutes') ?? null,
        max_alerts: entries.number('max_alerts') ?? null,
      })}
    >
      <Choices
        label="Integrations"
        name="alert_integrations"
        options={names}
        chosen={settings.alert_integrations}
        hint="With none chosen, the project's routes decide."
      />
      <div className="form-grid">
        <Input
          name="realert_minutes"
          type="number"
          min={0}
          label="Remind every (minutes)"
          placeholder="The installation's default"
          defaultValue={settings.realert_minutes ?? ''}
        />
        <Input
          name="max_alerts"
          type="number"
          min={0}
          step={1}
          label="Most alerts for one episode"
          placeholder="The installation's default"
          hint="0 is no limit."
          defaultValue={settings.max_alerts ?? ''}
        />
      </div>
    </SettingsForm>
  );
}
