import type { Role } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Select } from '../ui/fields.js';

const ROLES: [Role, string][] = [
  ['ingest', 'Ingest: only sends traces'],
  ['viewer', 'Viewer: statuses, charts and findings, with no text'],
  ['operator', 'Operator: also text, baselines, silences and replays'],
  ['admin', 'Admin: also members, keys, integrations and retention'],
];

export function RoleSelect({ initial }: { initial: Role }): ReactNode {
  return <Select name="role" label="Role" options={ROLES} defaultValue={initial} />;
}
