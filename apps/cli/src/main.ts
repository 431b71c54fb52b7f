import { Command } from 'commander';
import { CliError } from './cli-error.js';
import { declareGate } from './commands/gate.js';

const program = new Command('agentdrift')
  .description("Notices when an AI agent's behaviour changes.")
  .showHelpAfterError('(add --help to see the options)');

// Each command loads its code only when it runs, which keeps `--help` instant.
for (const declare of [declareGate]) declare(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CliError)) throw error;
  console.error(error.message);
  process.exit(1);
}
