import type { Command } from 'commander';
import type { ConnectionOptions } from '../client/api-client.js';
import type { EraseOptions } from '../client/erase.js';
import type { ExportOptions } from '../client/export.js';
import type { PrivacyOptions } from '../client/privacy.js';
import { withConnection } from './connection.js';

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function declareSettings(program: Command): void {
  withConnection(program.command('privacy'))
    .description("show or change the project's redaction and retention")
    .option('--redact <rules>', 'turn on any of secrets, cards, emails, phones; with commas between')
    .option('--keep <rules>', 'turn them off')
    .option('--pattern <name=regex>', 'add or replace a pattern, in RE2 syntax; may be repeated', collect)
    .option('--remove-pattern <name>', 'may be repeated', collect)
    .option('--store-text', 'store prompts and answers')
    .option('--no-store-text', 'store none; every signal is kept')
    .option('--trace-days <days>', 'how long trace bodies are kept')
    .option('--fingerprint-days <days>', 'how long runs are kept')
    .option('--summary-days <days>', 'how long summaries and episodes are kept')
    .option('--json', 'print JSON')
    .action(async (options: PrivacyOptions) => (await import('../client/privacy.js')).showPrivacy(options));
}

function declareErase(program: Command): void {
  const erase = program.command('erase').description('erase data for good');
  const subjects = [
    ['run', '<run-id>', 'one run'],
    ['conversation', '<id>', 'all runs of a conversation'],
    ['user', '<id>', 'all runs of a user'],
    ['agent', '<name>', 'an agent, with its runs, history and settings'],
    ['metadata', '<key=value>', 'all runs that have this metadata value'],
    ['project', '<name>', "all of the project's agents and runs; its keys, members and audit log stay"],
  ] as const;
  for (const [kind, argument, description] of subjects) {
    withConnection(erase.command(`${kind} ${argument}`))
      .description(description)
      .option('--no-wait', 'return as soon as the server has the request')
      .option('--json', 'print JSON')
      .action(async (named: string, options: EraseOptions) =>
        (await import('../client/erase.js')).erase(kind, named, options),
      );
  }
  withConnection(erase.command('list'))
    .description('list erasures, newest first')
    .option('--json', 'print JSON')
    .action(async (options: ConnectionOptions) => (await import('../client/erase.js')).listErasures(options));
}

function declareEncryption(program: Command): void {
  const encryption = program.command('encryption').description("the installation's encryption keys");
  const commands = [
    ['status', 'listKeys', 'list the keys that a service needs in order to start'],
    ['rotate', 'rotate', "add a key to local mode's data folder, and re-encrypt with it"],
    ['re-encrypt', 'reEncrypt', 'encrypt what is stored with the first key, and retire those no longer needed'],
  ] as const;
  for (const [name, action, description] of commands) {
    withConnection(encryption.command(name, { isDefault: name === 'status' }))
      .description(description)
      .option('--json', 'print JSON')
      .action(async (options: ConnectionOptions) => (await import('../client/encryption.js'))[action](options));
  }
}

export function declarePrivacyCommands(program: Command): void {
  withConnection(program.command('export [agent]'))
    .description("write an agent's runs, or the whole project's, to standard output as JSON Lines")
    .option('--environment <name>', 'only this environment')
    .option('--conversation <id>', 'only this conversation')
    .option('--user <id>', 'only this user')
    .option('--from <time>', 'runs that started at or after this, such as 2026-09-16')
    .option('--to <time>', 'runs that started before this')
    .action(async (agent: string | undefined, options: ExportOptions) =>
      (await import('../client/export.js')).exportRuns(agent, options),
    );
  declareSettings(program);
  declareErase(program);
  declareEncryption(program);
}
