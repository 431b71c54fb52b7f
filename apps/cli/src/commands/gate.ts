import type { Command } from 'commander';
import type { GateFileOptions } from './gate-files.js';

/** 1 is left to errors, so that a pipeline can tell a broken step from a verdict. */
const EXIT_CODES = { pass: 0, fail: 2, inconclusive: 3 };

export function declareGate(program: Command): void {
  program
    .command('gate')
    .description('judge whether a release may go ahead, from two trace files')
    .argument('<baseline>', 'traces of the current version, or - for standard input')
    .argument('<candidate>', 'traces of the new version, or -')
    .option('--since <time>', 'only runs since a time, or in the last 30m, 24h or 7d')
    .option('--environment <name>', 'only this environment (default: the only one in a file, else production)')
    .option('--agent <name>', 'only this agent, when a file holds several')
    .option('--json', 'print JSON instead of Markdown')
    .addHelpText('after', '\nExit codes: 0 pass, 2 fail, 3 inconclusive, 1 error.')
    .action(async (baseline: string, candidate: string, options: GateFileOptions & { json?: true }) => {
      const { gateFiles } = await import('./gate-files.js');
      const { gate, markdown } = await gateFiles(baseline, candidate, options, Date.now());
      process.stdout.write(options.json ? `${JSON.stringify(gate, null, 2)}\n` : markdown);
      process.exitCode = EXIT_CODES[gate.verdict];
    });
}
