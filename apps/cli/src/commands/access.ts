import type { Command } from 'commander';
import type { AuditOptions } from '../client/access-audit.js';
import type { KeyOptions, MemberOptions } from '../client/access.js';
import type { ConnectionOptions } from '../client/api-client.js';
import { jsonCommand, withConnection } from './connection.js';

const load = (): Promise<typeof import('../client/access.js')> => import('../client/access.js');

const ROLE_CHOICES = 'ingest, viewer, operator or admin';

function declareProjects(projects: Command): void {
  jsonCommand(projects, 'list', 'list them').action(async (options: ConnectionOptions) =>
    (await load()).listProjects(options),
  );

  jsonCommand(projects, 'create <name>', 'create one').action(async (name: string, options: ConnectionOptions) =>
    (await load()).createProject(name, options),
  );

  jsonCommand(
    projects,
    'limit <name> <traces-per-second>',
    'set its rate limit, or give "default" to remove it',
  ).action(async (name: string, rate: string, options: ConnectionOptions) =>
    (await load()).limitProject(name, rate, options),
  );
}

function declareKeys(keys: Command): void {
  jsonCommand(keys, 'list', 'list them').action(async (options: ConnectionOptions) => (await load()).listKeys(options));

  jsonCommand(keys, 'create <name>', 'create one, and print it this once')
    .requiredOption('--role <role>', ROLE_CHOICES)
    .option('--expires <when>', 'a date, a time, or days such as 90d (default: never)')
    .action(async (name: string, options: KeyOptions) => (await load()).createKey(name, options));

  withConnection(keys.command('revoke <key>'))
    .description('revoke one, given its id, its name, or how it begins')
    .action(async (key: string, options: ConnectionOptions) => (await load()).revokeKey(key, options));
}

function declareMembers(members: Command): void {
  const group = ['--group', 'the name is a group of the identity provider, not an email address'] as const;
  jsonCommand(members, 'list', 'list them').action(async (options: ConnectionOptions) =>
    (await load()).listMembers(options),
  );

  jsonCommand(members, 'add <name>', 'give a person or a group a role, in place of any that they had')
    .requiredOption('--role <role>', ROLE_CHOICES)
    .option(...group)
    .action(async (name: string, options: MemberOptions) => (await load()).addMember(name, options));

  withConnection(members.command('remove <name>'))
    .description('take their role away')
    .option(...group)
    .action(async (name: string, options: MemberOptions) => (await load()).removeMember(name, options));
}

export function declareAccessCommands(program: Command): void {
  declareProjects(program.command('projects').description("the installation's projects and their rate limits"));
  declareKeys(program.command('keys').description("a project's API keys"));
  declareMembers(program.command('members').description('the people and groups that have a role in a project'));

  jsonCommand(
    program,
    'login-link [email]',
    'print a one-time sign-in link, for a person or else the administrator',
  ).action(async (email: string | undefined, options: ConnectionOptions) =>
    (await import('../client/access-links.js')).printLoginLink(email, options),
  );

  jsonCommand(program, 'audit', 'list who changed what and who read text, newest first')
    .option('--kind <kind>', 'change, gate_override, text_read or sign_in')
    .option('--actor <name>', 'any part of the name')
    .option('--from <time>', 'inclusive')
    .option('--to <time>', 'exclusive')
    .option('--installation', 'every project, with sign-ins and changes to projects')
    .option('--limit <entries>', 'default: 100')
    .option('--csv', 'write every matching entry as CSV')
    .action(async (options: AuditOptions) => (await import('../client/access-audit.js')).showAudit(options));
}
