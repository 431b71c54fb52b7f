import type { Price, ReplayProvider, ReplaySettingsPatch, ReplaySettingsView } from '@agentdrift/contracts';
import { type ReactNode, useState } from 'react';
import { SettingsForm } from '../agent/settings-form.js';
import { type Entries, Input, type Option, Select } from '../ui/fields.js';
import { PriceFields, readPrice } from './price-fields.js';
import { Variants } from './variants.js';

const SECONDS_IN_MINUTE = 60;
const PROVIDERS: Option[] = [
  ['', 'None'],
  ['openai', 'OpenAI, or compatible'],
  ['anthropic', 'Anthropic'],
  ['http', 'Your own HTTP endpoint'],
];
const LIMITS = [
  ['max_sessions', 'Sessions in one replay'],
  ['cost_ceiling_usd', 'Most cost of one replay ($)'],
  ['daily_limit_usd', 'Most cost in a day ($)'],
  ['token_limit', 'Most tokens in one replay'],
  ['timeout_seconds', 'Timeout of one call (seconds)'],
  ['concurrency', 'Calls in flight'],
] as const;

interface Endpoint {
  base_url: string | null;
  model: string | null;
  price: Price | null;
  has_api_key: boolean;
}

function EndpointFields({
  prefix,
  saved,
  noModel,
}: {
  prefix: string;
  saved: Endpoint | null;
  noModel: string;
}): ReactNode {
  return (
    <>
      <Input name={`${prefix}.model`} label="Model" placeholder={noModel} defaultValue={saved?.model ?? ''} />
      <Input
        name={`${prefix}.base_url`}
        type="url"
        label="Base URL"
        placeholder="The provider's own"
        defaultValue={saved?.base_url ?? ''}
      />
      <Input
        name={`${prefix}.api_key`}
        type="password"
        autoComplete="new-password"
        label="API key"
        placeholder={saved?.has_api_key ? 'Saved; give it again for a new URL' : 'None'}
      />
      <PriceFields prefix={prefix} saved={saved?.price} />
    </>
  );
}

const readEndpoint = (entries: Entries, prefix: string): NonNullable<ReplaySettingsPatch['embeddings']> => ({
  model: entries.optional(`${prefix}.model`) ?? null,
  base_url: entries.optional(`${prefix}.base_url`) ?? null,
  api_key: entries.optional(`${prefix}.api_key`),
  price: readPrice(entries, prefix),
});

function read(entries: Entries): ReplaySettingsPatch {
  const provider = entries.text<ReplayProvider | ''>('provider');
  const minutes = entries.number('schedule');
  return {
    ...Object.fromEntries(LIMITS.map(([name]) => [name, entries.number(name) ?? null])),
    enabled: entries.checked('enabled'),
    schedule_seconds: minutes === undefined ? null : Math.round(minutes * SECONDS_IN_MINUTE),
    target: provider ? { provider, ...readEndpoint(entries, 'target') } : null,
    embeddings: entries.checked('embeddings') ? readEndpoint(entries, 'embeddings') : null,
  };
}

export function ReplaySettings({ settings }: { settings: ReplaySettingsView }): ReactNode {
  const { target, embeddings, schedule_seconds } = settings;
  const [provider, setProvider] = useState<string>(target?.provider ?? '');
  const [embedding, setEmbedding] = useState(embeddings !== null);
  return (
    <>
      <SettingsForm
        title="Replay"
        note="Sends captured model calls again, to test a fix or to catch a provider that changed silently. It spends money with the provider."
        read={(entries) => ({ replay: read(entries) })}
      >
        <Input
          type="checkbox"
          name="enabled"
          label="Allow replays"
          hint="While off, nothing is sent to the target."
          defaultChecked={settings.enabled}
        />
        <fieldset className="form-grid" aria-label="Target">
          <Select
            name="provider"
            label="Target"
            options={PROVIDERS}
            value={provider}
            onChange={(event) => setProvider(event.target.value)}
          />
          {provider && <EndpointFields prefix="target" saved={target} noModel="Each session's own" />}
        </fieldset>
        <Input
          type="checkbox"
          name="embeddings"
          label="Compare answers by meaning"
          hint="Needs an OpenAI-compatible embeddings model. It gives the quality score and the semantic distance."
          checked={embedding}
          onChange={(event) => setEmbedding(event.target.checked)}
        />
        {embedding && (
          <fieldset className="form-grid" aria-label="Embeddings">
            <EndpointFields prefix="embeddings" saved={embeddings} noModel="text-embedding-3-small" />
          </fieldset>
        )}
        <h3>Schedule and limits</h3>
        <div className="form-grid">
          {' '}
          <Input
            name="schedule"
            type="number"
            min={5}
            label="Self-run every (minutes)"
            placeholder="Never"
            defaultValue={schedule_seconds === null ? '' : schedule_seconds / SECONDS_IN_MINUTE}
          />
          {LIMITS.map(([name, label]) => (
            <Input key={name} name={name} type="number" min={0} label={label} defaultValue={settings[name] ?? ''} />
          ))}
        </div>
      </SettingsForm>
      <Variants variants={settings.variants} />
    </>
  );
}
