import type { IntegrationType, targetSchema } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import type { z } from 'zod';
import { type Entries, Input, Select } from '../ui/fields.js';

export const TYPE_NAMES: Record<IntegrationType, string> = {
  slack: 'Slack',
  pagerduty: 'PagerDuty',
  teams: 'Microsoft Teams',
  alertmanager: 'Alertmanager',
  email: 'Email',
  webhook: 'Webhook',
};

const SECRET = { type: 'password', autoComplete: 'new-password' };

const FIELDS: Record<IntegrationType, ReactNode> = {
  slack: <Input name="url" type="url" label="Incoming webhook URL" required />,
  teams: <Input name="url" type="url" label="Workflow URL" required />,
  webhook: (
    <>
      <Input name="url" type="url" label="URL" required />
      <Input
        name="secret"
        {...SECRET}
        label="Signing secret"
        hint="Left empty, a new webhook is given one, and an old one keeps its own."
      />
    </>
  ),
  pagerduty: (
    <>
      <Input name="routing_key" {...SECRET} label="Integration key" hint="Of an Events API v2 integration." required />
      <Input name="url" type="url" label="Events URL" hint="Only for another region or a proxy." />
    </>
  ),
  alertmanager: (
    <>
      <Input name="url" type="url" label="URL" placeholder="http://alertmanager:9093" required />
      <Input name="token" {...SECRET} label="Bearer token" hint="Optional." />
    </>
  ),
  email: (
    <div className="form-grid">
      <Input name="host" label="SMTP host" required />
      <Input name="port" type="number" step={1} label="Port" placeholder="587" />
      <Input name="username" label="User name" />
      <Input name="password" {...SECRET} label="Password" />
      <Input name="from" type="email" label="From" required />
      <Input name="to" type="email" multiple label="To" hint="Separate addresses with commas." required />
      <Select
        name="security"
        label="Security"
        options={[
          ['', 'By the port'],
          ['starttls', 'STARTTLS'],
          ['tls', 'TLS'],
          ['none', 'None'],
        ]}
      />
    </div>
  ),
};

export function TargetFields({ type }: { type: IntegrationType }): ReactNode {
  return (
    <div className="stack" key={type}>
      {FIELDS[type]}
    </div>
  );
}

export function readTarget(type: IntegrationType, entries: Entries): z.input<typeof targetSchema> {
  const url = entries.text('url');
  switch (type) {
    case 'slack':
    case 'teams':
      return { type, url };
    case 'webhook':
      return { type, url, secret: entries.optional('secret') };
    case 'pagerduty':
      return { type, url: entries.optional('url'), routing_key: entries.text('routing_key') };
    case 'alertmanager':
      return { type, url, token: entries.optional('token') };
    case 'email':
      return {
        type,
        host: entries.text('host'),
        port: entries.number('port'),
        security: entries.text<'starttls' | 'tls' | 'none' | ''>('security') || undefined,
        username: entries.optional('username'),
        password: entries.all('password')[0] || undefined,
        from: entries.text('from'),
        to: entries
          .text('to')
          .split(',')
          .map((address) => address.trim()),
      };
  }
}
