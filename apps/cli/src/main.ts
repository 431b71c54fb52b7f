import { Command } from 'commander';
import { CliError } from './cli-error.js';

const program = new Command('agentdrift')
  .description("Notices when an AI agent's behaviour changes.")
  .showHelpAfterError('(add --help to see the options)');

// Each command loads its code only when it runs, which keeps `--help` instant.
for (const declare of [] as ((program: Command) => void)[]) declare(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CliError)) throw error;
  console.error(error.message);
  process.exit(1);
}
