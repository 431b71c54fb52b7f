import type { NewReplay, ReplaySettingsView } from '@agentdrift/contracts';
import { FlaskConical, Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { type Agent, useAgent } from '../agent/agent.js';
import { useSettings } from '../agent/settings-form.js';
import { client } from '../api/client.js';
import { shown } from '../format.js';
import { type Entries, Input, Select } from '../ui/fields.js';
import { FormButton } from '../ui/forms.js';

async function start(agent: Agent, body: NewReplay): Promise<void> {
  const { data } = await client.POST('/api/v1/agents/{name}/replays', { params: { path: agent.path }, body });
  navigate(agent.href(['replay', data!.id]));
}

function readExperiment(agent: Agent, entries: Entries): NewReplay {
  const [target, variant] = [entries.text('target'), entries.optional('variant')];
  if (target === agent.name && variant === undefined)
    throw new Error("Choose a variant or another agent's target. With neither, it would be a self-run.");
  return { target, variant, max_sessions: entries.number('max_sessions') };
}

function ExperimentFields(): ReactNode {
  const agent = useAgent();
  const [name, setName] = useState(agent.name);
  const settings = useSettings(name);
  const variants = Object.keys(settings.data?.replay?.variants ?? {});
  return (
    <>
      <p>
        Tries a variant, or another agent's target, on this agent's sessions. It leaves the charts and the status alone.
      </p>
      <Input
        name="target"
        label="Target of the agent"
        required
        defaultValue={name}
        onBlur={({ target }) => setName(target.value.trim() || agent.name)}
      />
      <Select
        key={variants.join()}
        name="variant"
        label="Variant"
        options={[...variants, ['', 'None']]}
        hint="Variants are kept in the agent's settings."
      />
    </>
  );
}

export function StartButtons({ settings }: { settings: ReplaySettingsView }): ReactNode {
  const agent = useAgent();
  const { enabled, max_sessions, cost_ceiling_usd } = settings;
  const sessions = (
    <Input
      name="max_sessions"
      type="number"
      min={1}
      step={1}
      label="Most sessions"
      placeholder={String(max_sessions)}
    />
  );
  return (
    <>
      <FormButton
        label="Start an experiment"
        icon={FlaskConical}
        submit="Start"
        onSubmit={(entries) => start(agent, readExperiment(agent, entries))}
      >
        <ExperimentFields />
        {sessions}
      </FormButton>
      {enabled && (
        <FormButton
          label="Start a self-run"
          icon={Play}
          look="primary"
          submit="Start"
          onSubmit={(entries) => start(agent, { max_sessions: entries.number('max_sessions') })}
        >
          <p>
            Sends the captured calls to this agent's own target, for at most {shown(cost_ceiling_usd, 'usd')}. The
            result counts in its dimensions.
          </p>
          {sessions}
        </FormButton>
      )}
    </>
  );
}
