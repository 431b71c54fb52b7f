import type { CustomPattern, PrivacyChange, PrivacySettings } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { api, client } from '../api/client.js';
import { Input, TextArea } from '../ui/fields.js';
import { Form } from '../ui/forms.js';
import { Section } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';
import { Erasures } from './erasures.js';

const PERIODS = {
  trace_days: 'Trace text and sessions',
  fingerprint_days: 'Runs and fingerprints',
  summary_days: 'Summaries and episodes',
};
const SWITCHES = {
  secrets: 'Remove API keys, tokens and private keys',
  cards: 'Remove card numbers',
  emails: 'Remove email addresses',
  phones: 'Remove phone numbers',
};

const save = (body: PrivacyChange): Promise<unknown> => client.PATCH('/api/v1/privacy', { body });
const entriesOf = <Name extends string>(labels: Record<Name, string>): [Name, string][] =>
  Object.entries(labels) as [Name, string][];

function readPattern(line: string): CustomPattern {
  const [, name, pattern] = /^([^=]+?)\s*=\s*(.+)$/.exec(line) ?? [];
  if (!name || !pattern) throw new Error(`Write a pattern as NAME=PATTERN, not as "${line}".`);
  return { name, pattern };
}

function Retention({ retention }: Pick<PrivacySettings, 'retention'>): ReactNode {
  return (
    <Section title="Retention" note="Counted from arrival. A shorter period also deletes what is already stored.">
      <Form
        submit="Save"
        onSubmit={(entries) =>
          save({ retention: Object.fromEntries(Object.keys(PERIODS).map((name) => [name, entries.number(name)])) })
        }
      >
        <div className="form-grid">
          {entriesOf(PERIODS).map(([name, label]) => (
            <Input
              key={name}
              name={name}
              type="number"
              min={0}
              label={`${label} (days)`}
              required
              defaultValue={retention[name]}
            />
          ))}
        </div>
      </Form>
    </Section>
  );
}

function Redaction({ redaction }: Pick<PrivacySettings, 'redaction'>): ReactNode {
  return (
    <Section title="Redaction" note="Done on the server before anything is stored, for what is sent from now on.">
      <Form
        submit="Save"
        onSubmit={(entries) =>
          save({
            redaction: {
              ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, entries.checked(name)])),
              store_text: entries.checked('store_text'),
              patterns: entries.lines('patterns').map(readPattern),
            },
          })
        }
      >
        <Input
          type="checkbox"
          name="store_text"
          label="Store prompt and answer text"
          hint="While off, every signal is still measured."
          defaultChecked={redaction.store_text}
        />
        <div className="stack tight">
          {entriesOf(SWITCHES).map(([name, label]) => (
            <Input key={name} type="checkbox" name={name} label={label} defaultChecked={redaction[name]} />
          ))}
        </div>
        <TextArea
          name="patterns"
          label="Your own patterns"
          rows={3}
          placeholder="account=ACC-\d{8}"
          hint="One NAME=PATTERN on each line, in RE2 syntax."
          defaultValue={redaction.patterns.map(({ name, pattern }) => `${name}=${pattern}`).join('\n')}
        />
      </Form>
    </Section>
  );
}

export function Privacy(): ReactNode {
  return (
    <>
      <Loaded query={api.useQuery('get', '/api/v1/privacy', undefined, { gcTime: 0 })}>
        {({ retention, redaction }) => (
          <>
            <Retention retention={retention} />
            <Redaction redaction={redaction} />
          </>
        )}
      </Loaded>
      <Erasures />
    </>
  );
}
