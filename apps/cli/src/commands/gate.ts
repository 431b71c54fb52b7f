import type { Gate } from '@agentdrift/contracts';
import type { Command } from 'commander';
import type { ServerGateOptions } from '../client/gate.js';
import { printableJson, printableLines } from '../render/output.js';
import { withConnection } from './connection.js';
import type { GateFileOptions } from './gate-files.js';

/** 1 is left to errors, so that a pipeline can tell a broken step from a verdict. */
export const VERDICT_EXIT_CODES = { pass: 0, fail: 2, inconclusive: 3 };

type Options = GateFileOptions & ServerGateOptions;

async function judge(
  first: string,
  second: string | undefined,
  options: Options,
): Promise<{ gate: Gate; markdown: string }> {
  if (second === undefined) return (await import('../client/gate.js')).gateOnServer(first, options);
  return (await import('./gate-files.js')).gateFiles(first, second, options, Date.now());
}

export function declareGate(program: Command): void {
  const command = program
    .command('gate')
    .description("judge whether a release may go ahead, from the server's runs or from two trace files")
    .usage('AGENT --field F --a OLD --b NEW [options]\n       agentdrift gate BASELINE_FILE CANDIDATE_FILE [options]')
    .argument('<agent-or-baseline>', 'an agent; or a file with traces of the current version, - for standard input')
    .argument('[candidate]', 'a file with traces of the new version, or -')
    .option('--field <field>', 'with an agent: the version field')
    .option('--a <value>', 'with an agent: the current version')
    .option('--b <value>', 'with an agent: the new version')
    .option('--since <time>', 'only runs since a time, or in the last 30m, 24h or 7d')
    .option('--environment <name>', 'only this environment (default: the only one, else production)')
    .option('--agent <name>', 'with files: only this agent, when a file holds several')
    .option('--json', 'print JSON instead of Markdown');
  withConnection(command)
    .addHelpText('after', '\nExit codes: 0 pass, 2 fail, 3 inconclusive, 1 error.')
    .action(async (first: string, second: string | undefined, options: Options) => {
      const { gate, markdown } = await judge(first, second, options);
      process.stdout.write(options.json ? `${printableJson(gate)}\n` : printableLines(markdown));
      process.exitCode = VERDICT_EXIT_CODES[gate.verdict];
    });
}
