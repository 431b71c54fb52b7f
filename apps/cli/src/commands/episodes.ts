import type { Command } from 'commander';
import type { EpisodeOptions, PinOptions, ReleaseOptions } from '../client/episodes.js';
import { jsonCommand, withConnection } from './connection.js';

const load = (): Promise<typeof import('../client/episodes.js')> => import('../client/episodes.js');

export function declareEpisodeCommands(program: Command): void {
  jsonCommand(program, 'episodes <agent>', "list an agent's episodes of drift, latest first")
    .option('--environment <name>', 'default: all')
    .action(async (agent: string, options: EpisodeOptions) => (await load()).listEpisodes(agent, options));

  jsonCommand(program, 'accept <agent>', "accept an agent's open episode as its new normal")
    .option('--environment <name>', 'needed when several are drifting')
    .action(async (agent: string, options: EpisodeOptions) => (await load()).acceptEpisode(agent, options));

  jsonCommand(program, 'release <agent>', 'announce an intended change, which pages only if it is beyond its budget')
    .requiredOption('--field <field>', 'such as model or prompt_version')
    .requiredOption('--value <value>', 'the new value')
    .option('--soak-minutes <minutes>', 'how long its episode stays open before it is accepted (default: 60)')
    .option(
      '--budget <signal=percent>',
      "how much worse it may get, such as cost_usd=80% or all=100%; repeatable (default: the gate's tolerances)",
      (budget: string, earlier?: string[]) => [...(earlier ?? []), budget],
    )
    .action(async (agent: string, options: ReleaseOptions) => (await load()).announceRelease(agent, options));

  jsonCommand(program, 'pin <agent>', "pin a range of an agent's runs as its baseline")
    .option('--from <time>', 'default: 24 hours before --to')
    .option('--to <time>', 'default: now')
    .option('--environment <name>', 'default: each one that has runs in the range')
    .action(async (agent: string, options: PinOptions) => (await load()).pinBaseline(agent, options));

  withConnection(program.command('unpin <agent>'))
    .description('go back to the automatic baseline')
    .option('--environment <name>', 'default: all')
    .action(async (agent: string, options: EpisodeOptions) => (await load()).unpinBaseline(agent, options));

  withConnection(program.command('apply <file>'))
    .description("save agents' settings from a YAML file, or - for standard input")
    .option('--check', 'only check the file; this needs no server')
    .action(async (file: string, options: EpisodeOptions) =>
      (await import('../client/apply.js')).applySettings(file, options),
    );
}
