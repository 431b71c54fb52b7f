import {
  type CreatedKey,
  DAY_MS,
  isoTime,
  type KeyList,
  type KeyView,
  type MemberList,
  type MemberView,
  type ProjectList,
  type ProjectView,
} from '@agentdrift/contracts';
import { CliError } from '../cli-error.js';
import { renderTable } from '../render/table.js';
import { printable } from '../render/terminal.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

export type KeyOptions = ConnectionOptions & { role: string; expires?: string };
export type MemberOptions = ConnectionOptions & { role?: string; group?: boolean };

const table = (titles: string[], rows: string[][]): string =>
  renderTable(
    titles.map((title) => ({ title })),
    rows,
  );

const day = (time: string): string => time.slice(0, 10);

const renderProjects = (projects: ProjectView[]): string =>
  table(
    ['Project', 'Created', 'Traces a second'],
    projects.map(({ name, created_at, traces_per_second }) => [
      name,
      day(created_at),
      String(traces_per_second ?? 'default'),
    ]),
  );

export async function listProjects(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<ProjectList>('/projects'), options, ({ projects }) =>
    renderProjects(projects),
  );
}

export async function createProject(name: string, options: ConnectionOptions): Promise<void> {
  const project = await new ApiClient(options).request<ProjectView>('POST', '/projects', { name });
  print(
    project,
    options,
    () => `Created ${name}. Give it a key with: agentdrift keys create NAME --role ingest --project ${name}`,
  );
}

export async function limitProject(name: string, rate: string, options: ConnectionOptions): Promise<void> {
  if (!/^(\d+|default)$/.test(rate))
    throw new CliError(`The limit must be a whole number or "default", not "${rate}".`);
  const change = { traces_per_second: rate === 'default' ? null : Number(rate) };
  const path = `/projects/${encodeURIComponent(name)}`;
  print(await new ApiClient(options).request<ProjectView>('PATCH', path, change), options, (project) =>
    renderProjects([project]),
  );
}

function keyState({ revoked_at, expires_at }: KeyView): string {
  if (revoked_at) return `revoked ${day(revoked_at)}`;
  if (!expires_at) return 'active';
  return `${Date.parse(expires_at) > Date.now() ? 'expires' : 'expired'} ${day(expires_at)}`;
}

export async function listKeys(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<KeyList>('/keys'), options, ({ keys }) =>
    keys.length === 0
      ? 'The project has no keys.'
      : table(
          ['Id', 'Begins with', 'Role', 'State', 'Name'],
          keys.map((key) => [key.id, key.prefix, key.role, keyState(key), key.name]),
        ),
  );
}

/** Only the key goes to standard output, so that a script can capture it. */
export async function createKey(name: string, options: KeyOptions): Promise<void> {
  const { role, expires } = options;
  const days = /^(\d{1,5})d$/.exec(expires ?? '')?.[1];
  const expires_at = days ? isoTime(Date.now() + Number(days) * DAY_MS) : expires;
  const created = await new ApiClient(options).request<CreatedKey>('POST', '/keys', { name, role, expires_at });
  if (!options.json) console.error('Keep this key now. It cannot be shown again.');
  print(created, options, ({ key }) => key);
}

export async function revokeKey(wanted: string, options: ConnectionOptions): Promise<void> {
  const client = new ApiClient(options);
  const { keys } = await client.get<KeyList>('/keys');
  const [key, another] = keys.filter(
    ({ id, prefix, name, revoked_at }) =>
      id === wanted || wanted.startsWith(prefix) || (name === wanted && !revoked_at),
  );
  if (!key) throw new CliError('The project has no such key. "agentdrift keys" lists them.');
  if (another) throw new CliError('Several keys match. Give the id, which "agentdrift keys" shows.');
  await client.request('DELETE', `/keys/${key.id}`);
  console.log(printable(`Revoked ${key.name} (${key.prefix}).`));
}

const renderMembers = (members: MemberView[]): string =>
  table(
    ['Role', 'Kind', 'Name'],
    members.map(({ role, kind, name }) => [role, kind, name]),
  );

export async function listMembers(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<MemberList>('/members'), options, ({ members }) =>
    members.length === 0 ? 'The project has no members.' : renderMembers(members),
  );
}

export async function addMember(name: string, options: MemberOptions): Promise<void> {
  const member = { kind: options.group ? 'group' : 'person', name, role: options.role };
  print(await new ApiClient(options).request<MemberView>('POST', '/members', member), options, (saved) =>
    renderMembers([saved]),
  );
}

export async function removeMember(given: string, options: MemberOptions): Promise<void> {
  const client = new ApiClient(options);
  const [kind, name] = options.group ? ['group', given.trim()] : ['person', given.trim().toLowerCase()];
  const member = (await client.get<MemberList>('/members')).members.find(
    (one) => one.kind === kind && one.name === name,
  );
  if (!member) throw new CliError(`The project has no ${kind} "${name}". "agentdrift members" lists them.`);
  await client.request('DELETE', `/members/${member.id}`);
  console.log(printable(`Removed ${name}.`));
}
