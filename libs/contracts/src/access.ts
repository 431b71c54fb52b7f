export const DEFAULT_PROJECT = 'default';

export const ROLES = ['ingest', 'viewer', 'operator', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** Who may do what within a project. An installation administrator may do everything, in any project. */
export const PERMISSIONS = {
  'traces:send': ['ingest', 'operator', 'admin'],
  'scores:send': ['ingest', 'operator', 'admin'],
  'drift:read': ['viewer', 'operator', 'admin'],
  'text:read': ['operator', 'admin'],
  'agents:operate': ['operator', 'admin'],
  'project:manage': ['admin'],
  'installation:manage': [],
} as const satisfies Record<string, readonly Role[]>;
export type Permission = keyof typeof PERMISSIONS;
