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

/** The roles that a caller can have in a project. */
export const CALLER_ROLES = [...ROLES, 'installation-admin'] as const;
export type CallerRole = (typeof CALLER_ROLES)[number];

export const PERMISSION_NAMES = Object.keys(PERMISSIONS) as Permission[];

export const grants = (role: CallerRole, permission: Permission): boolean =>
  role === 'installation-admin' || (PERMISSIONS[permission] as readonly Role[]).includes(role);

/** Chooses the project for a signed-in person or an administrator's key. Without it, the project is `default`. */
export const PROJECT_HEADER = 'x-agentdrift-project';
