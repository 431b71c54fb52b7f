import { inspect } from 'node:util';
import { Command } from 'commander';
import { CliError } from './cli-error.js';
import { declareAccessCommands } from './commands/access.js';
import { declareAgentCommands } from './commands/agents.js';
import { declareAlertCommands } from './commands/alerts.js';
import { declareDeadLetters } from './commands/dead-letters.js';
import { declareEpisodeCommands } from './commands/episodes.js';
import { declareGate } from './commands/gate.js';
import { declareReplayCommands } from './commands/replay.js';
import { declareScan } from './commands/scan.js';
import { declarePrivacyCommands } from './commands/privacy.js';
import { declareServerCommands } from './commands/server.js';
import { printableLines } from './render/output.js';

const program = new Command('agentdrift')
  .description("Notices when an AI agent's behaviour changes.")
  .showHelpAfterError('(add --help to see the options)');

// Each command loads its code only when it runs, which keeps `--help` instant.
declareServerCommands(program);
declareAgentCommands(program);
declareEpisodeCommands(program);
declareScan(program);
declareGate(program);
declareAlertCommands(program);
declareReplayCommands(program);
declareDeadLetters(program);
declareAccessCommands(program);
declarePrivacyCommands(program);

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? process.exitCode : 1),
);

try {
  await program.parseAsync();
} catch (error) {
  const isExpected = error instanceof CliError || (error as Error).name === 'SetupError';
  console.error(printableLines(isExpected ? (error as Error).message : inspect(error)));
  process.exit(1);
}
