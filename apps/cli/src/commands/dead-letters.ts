import type { Command } from 'commander';
import type { ConnectionOptions } from '../client/api-client.js';
import type { ListOptions, ResendOptions } from '../client/dead-letters.js';
import { withConnection } from './connection.js';

export function declareDeadLetters(program: Command): void {
  const letters = program.command('dead-letters').description('the Kafka messages that could not be used');

  withConnection(letters.command('list', { isDefault: true }))
    .description('list them with their reasons, newest first')
    .option('--limit <letters>', 'default: 100')
    .option('--json', 'print JSON')
    .action(async (options: ListOptions) => (await import('../client/dead-letters.js')).listLetters(options));

  withConnection(letters.command('show <id>'))
    .description("write a letter's message to standard output, byte for byte")
    .action(async (id: string, options: ConnectionOptions) =>
      (await import('../client/dead-letters.js')).showLetter(id, options),
    );

  withConnection(letters.command('resend [ids...]'))
    .description('send letters again; those that can now be used are removed')
    .option('--all', 'every letter')
    .option('--json', 'print JSON')
    .action(async (ids: string[], options: ResendOptions) =>
      (await import('../client/dead-letters.js')).resendLetters(ids, options),
    );

  withConnection(letters.command('discard <ids...>'))
    .description('remove letters for good')
    .action(async (ids: string[], options: ConnectionOptions) =>
      (await import('../client/dead-letters.js')).discardLetters(ids, options),
    );
}
