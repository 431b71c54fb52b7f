import type { Sensitivity, SettingsView } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { AgentAlerts } from '../alerts/agent-alerts.js';
import { api } from '../api/client.js';
import { ReplaySettings } from '../replay/replay-settings.js';
import { useMay } from '../shell/session.js';
import { asPercent, Input, Select, TextArea } from '../ui/fields.js';
import { Loaded, Notice } from '../ui/states.js';
import { TextBlock, Time } from '../ui/text.js';
import { useAgent } from './agent.js';
import { SettingsForm, useSettings } from './settings-form.js';

const SENSITIVITIES: [Sensitivity, string][] = [
  ['low', 'Low: a tenth of the false episodes'],
  ['normal', 'Normal'],
  ['high', 'High: sooner, with ten times as many'],
];

function Monitoring({ settings }: { settings: SettingsView }): ReactNode {
  return (
    <SettingsForm
      title="Monitoring"
      note="How the watch looks for a change in this agent's behaviour."
      read={(entries) => ({
        monitor: entries.checked('monitor'),
        sensitivity: entries.text<Sensitivity>('sensitivity'),
        sample_rate: entries.share('sample_rate') ?? null,
        segment_by: entries.optional('segment_by') ?? null,
      })}
    >
      <Input
        type="checkbox"
        name="monitor"
        label="Monitor this agent"
        hint="While off, runs are stored but not judged, and nothing alerts."
        defaultChecked={settings.monitor}
      />
      <div className="form-grid">
        <Select name="sensitivity" label="Sensitivity" options={SENSITIVITIES} defaultValue={settings.sensitivity} />
        <Input
          name="sample_rate"
          type="number"
          min={0}
          max={100}
          label="Runs judged (%)"
          defaultValue={asPercent(settings.sample_rate)}
        />
        <Input
          name="segment_by"
          label="Segment by"
          placeholder="None"
          hint="A metadata or version field. A pure shift of traffic between its values only warns."
          defaultValue={settings.segment_by ?? ''}
        />
      </div>
    </SettingsForm>
  );
}

function Thresholds({ settings }: { settings: SettingsView }): ReactNode {
  const { pin } = useAgent().report;
  return (
    <SettingsForm
      title="Thresholds"
      note={`How far a dimension may move from the pinned baseline in the last hour.${pin ? '' : ' They apply once one is pinned.'}`}
      read={(entries) => ({
        warn_threshold: entries.share('warn_threshold') ?? null,
        drift_threshold: entries.share('drift_threshold') ?? null,
        noise_guard: entries.checked('noise_guard'),
        block_saves_on_regression: entries.checked('block_saves_on_regression'),
      })}
    >
      <div className="form-grid">
        <Input
          name="warn_threshold"
          type="number"
          min={0}
          label="Warn at (% change)"
          defaultValue={asPercent(settings.warn_threshold)}
        />
        <Input
          name="drift_threshold"
          type="number"
          min={0}
          label="Drift at (% change)"
          defaultValue={asPercent(settings.drift_threshold)}
        />
      </div>
      <Input
        type="checkbox"
        name="noise_guard"
        label="Noise guard"
        hint="Holds a change that is within noise at Warning."
        defaultChecked={settings.noise_guard}
      />
      <Input
        type="checkbox"
        name="block_saves_on_regression"
        label="Save gate"
        hint="Refuses changes to these settings and the config while a dimension is in drift. Alert settings always save."
        defaultChecked={settings.block_saves_on_regression}
      />
    </SettingsForm>
  );
}

function Config({ config }: { config: unknown }): ReactNode {
  const history = api.useQuery('get', '/api/v1/agents/{name}/configs', { params: { path: useAgent().path } });
  return (
    <SettingsForm
      title="Config"
      note="The agent's own prompt, model and routing, as any JSON. It is stored encrypted, with its history."
      read={(entries) => ({ config: entries.json('config') ?? null })}
    >
      <TextArea
        name="config"
        label="JSON"
        rows={6}
        defaultValue={config == null ? '' : JSON.stringify(config, null, 2)}
      />
      <Loaded query={history}>
        {({ configs }) =>
          configs.length > 0 && (
            <div>
              {configs.map(({ revision, saved_at, saved_by, config: saved }) => (
                <details key={revision}>
                  <summary className="muted">
                    Revision {revision}, by {saved_by} at <Time at={saved_at} />
                  </summary>
                  <TextBlock label={`Revision ${revision}`} value={saved} />
                </details>
              ))}
            </div>
          )
        }
      </Loaded>
    </SettingsForm>
  );
}

function Sections({ settings }: { settings: SettingsView }): ReactNode {
  const may = useMay();
  return (
    <>
      {!may('agents:operate') && (
        <Notice tone="neutral">Your role can read these settings, but not change them.</Notice>
      )}
      <Monitoring settings={settings} />
      <Thresholds settings={settings} />
      <AgentAlerts settings={settings} />
      {settings.replay && <ReplaySettings settings={settings.replay} />}
      {may('text:read') && <Config config={settings.config} />}
    </>
  );
}

export function AgentSettingsView(): ReactNode {
  return <Loaded query={useSettings(useAgent().name)}>{(settings) => <Sections settings={settings} />}</Loaded>;
}
