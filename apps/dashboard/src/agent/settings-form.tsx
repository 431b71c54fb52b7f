import type { Finding, SettingsPatch, SettingsView } from '@agentdrift/contracts';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api, client, failedWith } from '../api/client.js';
import { useMay } from '../shell/session.js';
import type { Entries } from '../ui/fields.js';
import { Form } from '../ui/forms.js';
import { Section } from '../ui/layout.js';
import { type Agent, useAgent } from './agent.js';

/** They can hold prompts, and the audit log records such a read, so only the views that show them ask. */
export const useSettings = (name: string): UseQueryResult<SettingsView, unknown> =>
  api.useQuery(
    'get',
    '/api/v1/agents/{name}/settings',
    { params: { path: { name } } },
    { refetchOnWindowFocus: false, gcTime: 0 },
  );

export const saveSettings = ({ path }: Agent, body: SettingsPatch): Promise<unknown> =>
  client.PATCH('/api/v1/agents/{name}/settings', { params: { path }, body });

function BlockedSave({ reasons }: { reasons: (Finding & { environment: string })[] }): ReactNode {
  return (
    <div className="stack tight">
      <strong>The save is blocked: the last hour has drifted from the pinned baseline.</strong>
      <ul>
        {reasons.map(({ environment, signal, summary }) => (
          <li key={`${environment} ${signal}`}>
            {summary}, in {environment}
          </li>
        ))}
      </ul>
      <p>
        Revert the change behind it, <Link href={useAgent().href(['over-time'])}>pin a new baseline</Link>, or turn the
        save gate off, which the audit log records.
      </p>
    </div>
  );
}

function explainBlock(error: Error): ReactNode {
  const reasons = failedWith(error, 409) && error.problem.reasons;
  return Array.isArray(reasons) && <BlockedSave reasons={reasons} />;
}

interface SettingsFormProps {
  title: string;
  note: string;
  read: (entries: Entries) => SettingsPatch;
  children: ReactNode;
}

/** One group of an agent's settings, saved by itself. */
export function SettingsForm({ title, note, read, children }: SettingsFormProps): ReactNode {
  const agent = useAgent();
  return (
    <Section title={title} note={note}>
      <Form
        submit="Save"
        readOnly={!useMay()('agents:operate')}
        explain={explainBlock}
        onSubmit={(entries) => saveSettings(agent, read(entries))}
      >
        {children}
      </Form>
    </Section>
  );
}
