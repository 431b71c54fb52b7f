import type { Command } from 'commander';
import type { ConnectionOptions } from '../client/api-client.js';
import type { CompareOptions, ReportOptions } from '../client/reports.js';
import type { RunsOptions } from '../client/runs.js';
import { withConnection } from './connection.js';

export function declareAgentCommands(program: Command): void {
  withConnection(program.command('import <files...>'))
    .description(
      'send trace files to the server: JSON Lines, JSON or OTLP JSON, plain or gzipped; - for standard input',
    )
    .option('--json', 'print the totals as JSON')
    .action(async (files: string[], options: ConnectionOptions) =>
      (await import('../client/import.js')).importFiles(files, options),
    );

  withConnection(program.command('status'))
    .description('list the agents, worst first')
    .option('--json', 'print JSON')
    .action(async (options: ReportOptions) => (await import('../client/reports.js')).showStatus(options));

  withConnection(program.command('report <agent>'))
    .description('say whether an agent has drifted, and how')
    .option('--environment <name>', 'default: the worst')
    .option('--window <runs>', 'compare this many of the latest runs…')
    .option('--baseline <runs>', '…with this many before them')
    .option('--json', 'print JSON')
    .action(async (agent: string, options: ReportOptions) =>
      (await import('../client/reports.js')).showReport(agent, options),
    );

  withConnection(program.command('runs <agent>'))
    .description("list an agent's runs, newest first")
    .option('--conversation <id>', 'only this conversation')
    .option('--user <id>', 'only this user')
    .option('--metadata <key=value>', 'only runs that have this metadata value')
    .option('--status <status>', 'success, error or blocked')
    .option('--environment <name>', 'default: all')
    .option('--from <time>', 'runs that started at or after this, such as 2026-09-16')
    .option('--to <time>', 'runs that started before this')
    .option('--limit <runs>', 'up to 1000 (default: 50)')
    .option('--json', 'print JSON')
    .action(async (agent: string, options: RunsOptions) =>
      (await import('../client/runs.js')).listRuns(agent, options),
    );

  withConnection(program.command('compare <agent>'))
    .description("compare an agent's behaviour under two values of a version field")
    .requiredOption('--field <field>', 'such as model or prompt_version')
    .requiredOption('--a <value>', 'the baseline')
    .requiredOption('--b <value>', 'the value to judge')
    .option('--environment <name>', 'default: all')
    .option('--json', 'print JSON')
    .action(async (agent: string, options: CompareOptions) =>
      (await import('../client/reports.js')).showComparison(agent, options),
    );
}
