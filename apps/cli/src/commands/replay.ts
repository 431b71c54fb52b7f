import { type Command, InvalidArgumentError } from 'commander';
import type { ConnectionOptions } from '../client/api-client.js';
import type { ReplayOptions, ShowOptions } from '../client/replay.js';
import { jsonCommand, withConnection } from './connection.js';

const replays = (): Promise<typeof import('../client/replay.js')> => import('../client/replay.js');
const sessions = (): Promise<typeof import('../client/replay-sessions.js')> => import('../client/replay-sessions.js');

const EXIT_CODES = '\nExit codes: 0 pass, 2 fail, 3 inconclusive, stopped, paused or cancelled, 1 error.';

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It takes a whole number.');
  return Number(text);
}

function share(text: string): number {
  if (!/^(0|0?\.\d+|1(\.0+)?)$/.test(text)) throw new InvalidArgumentError('It takes a number from 0 to 1.');
  return Number(text);
}

const showing = (shown: Command): Command =>
  shown
    .option('--pairs <count>', 'how many of the pairs that differ most to show', wholeNumber, 3)
    .option('--min-quality <share>', 'fail below this quality, such as 0.9', share)
    .addHelpText('after', EXIT_CODES);

export function declareReplayCommands(program: Command): void {
  showing(jsonCommand(program, 'replay <agent>', "send an agent's recorded model calls again, and compare the answers"))
    .option('--variant <name>', "one of the target's variants")
    .option('--target <agent>', 'the agent whose target is called (default: the same one)')
    .option('--environment <name>', 'only the sessions of this environment')
    .option('--max-sessions <count>', "default: the target's replay.max_sessions", wholeNumber)
    .option('--no-wait', "print the replay's id and leave it running")
    .action(async (agent: string, options: ReplayOptions) => (await replays()).startReplay(agent, options));

  const history = program.command('replays').description('list, show, pause, resume and cancel replays');
  jsonCommand(history, 'list <agent>', "list an agent's replays, latest first").action(
    async (agent: string, options: ConnectionOptions) => (await replays()).listReplays(agent, options),
  );
  showing(jsonCommand(history, 'show <id>', 'wait for a replay, and show its result')).action(
    async (id: string, options: ShowOptions) => (await replays()).showReplay(id, options),
  );
  for (const verb of ['pause', 'resume', 'cancel']) {
    jsonCommand(history, `${verb} <id>`, `${verb} a replay`).action(async (id: string, options: ConnectionOptions) =>
      (await replays()).controlReplay(id, verb, options),
    );
  }

  const captured = program.command('sessions').description('list, show and delete the model calls kept for replay');
  jsonCommand(captured, 'list <agent>', "list an agent's sessions, latest first").action(
    async (agent: string, options: ConnectionOptions) => (await sessions()).listSessions(agent, options),
  );
  withConnection(captured.command('show <agent> <id>'))
    .description('print a session as JSON')
    .action(async (agent: string, id: string, options: ConnectionOptions) =>
      (await sessions()).showSession(agent, id, options),
    );
  withConnection(captured.command('delete <agent> [id]'))
    .description('delete a session, and its results in replays')
    .option('--all', "delete all of the agent's sessions")
    .action(async (agent: string, id: string | undefined, options: ConnectionOptions & { all?: boolean }) =>
      (await sessions()).deleteSessions(agent, id, options),
    );
}
