import type { ReplaySettingsView, Variant } from '@agentdrift/contracts';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import { saveSettings } from '../agent/settings-form.js';
import { asText } from '../format.js';
import { useMay } from '../shell/session.js';
import { type Entries, Input, TextArea } from '../ui/fields.js';
import { DeleteButton, FormButton } from '../ui/forms.js';
import { Section } from '../ui/layout.js';
import { PriceFields, readPrice } from './price-fields.js';

const read = (entries: Entries): Variant => ({
  model: entries.optional('model') ?? null,
  system_prompt: entries.all('system_prompt')[0] || null,
  parameters: (entries.json('parameters') ?? null) as Variant['parameters'],
  price: readPrice(entries, 'price'),
});

function VariantFields({ saved }: { saved?: Partial<Variant> }): ReactNode {
  return (
    <>
      <Input name="model" label="Model" placeholder="The target's" defaultValue={saved?.model ?? ''} />
      <TextArea
        name="system_prompt"
        label="System prompt"
        placeholder="The recorded one"
        defaultValue={saved?.system_prompt ?? ''}
      />
      <TextArea
        name="parameters"
        label="Parameters, as JSON"
        rows={2}
        placeholder='{"temperature": 0}'
        defaultValue={saved?.parameters ? asText(saved.parameters) : ''}
      />
      <div className="form-grid">
        <PriceFields prefix="price" saved={saved?.price} />
      </div>
    </>
  );
}

export function Variants({ variants }: Pick<ReplaySettingsView, 'variants'>): ReactNode {
  const agent = useAgent();
  const mayOperate = useMay()('agents:operate');
  const save = (name: string, variant: Variant | null): Promise<unknown> =>
    saveSettings(agent, { replay: { variants: { [name]: variant } } });
  return (
    <Section
      title="Variants"
      note="Another model, system prompt or parameters, to try on recorded traffic in an experiment."
    >
      {Object.keys(variants).length === 0 && <p className="muted">None yet.</p>}
      {Object.entries(variants).map(([name, variant]) => (
        <div className="row" key={name}>
          <strong>{name}</strong>
          <span className="muted">
            {[
              variant.model,
              variant.system_prompt && 'its own system prompt',
              variant.parameters && 'its own parameters',
            ]
              .filter(Boolean)
              .join(', ')}
          </span>
          {mayOperate && (
            <div className="row push">
              <FormButton
                label="Edit"
                title={`Edit ${name}`}
                submit="Save"
                onSubmit={(entries) => save(name, read(entries))}
              >
                <VariantFields saved={variant} />
              </FormButton>
              <DeleteButton what={name} onSubmit={() => save(name, null)} />
            </div>
          )}
        </div>
      ))}
      {mayOperate && (
        <div>
          <FormButton
            label="Add a variant"
            icon={Plus}
            submit="Add"
            onSubmit={(entries) => save(entries.text('name'), read(entries))}
          >
            <Input name="name" label="Name" required />
            <VariantFields />
          </FormButton>
        </div>
      )}
    </Section>
  );
}
