import type {
  EpisodeList,
  EpisodeView,
  PinList,
  ReleaseBudget,
  ReleaseView,
  StoredEpisode,
} from '@agentdrift/contracts';
import { formatChange, formatTime, signalNamed } from '@agentdrift/engine';
import { CliError } from '../cli-error.js';
import { SEVERITY_STYLES } from '../render/findings.js';
import { type Cell, renderTable } from '../render/table.js';
import { printable } from '../render/terminal.js';
import { agentPath, ApiClient, type ConnectionOptions, withQuery } from './api-client.js';
import { print } from './print.js';

export interface EpisodeOptions extends ConnectionOptions {
  environment?: string;
}

export interface PinOptions extends EpisodeOptions {
  from?: string;
  to?: string;
}

export interface ReleaseOptions extends ConnectionOptions {
  field: string;
  value: string;
  soakMinutes?: string;
  budget?: string[];
}

function episodeRow({ onset, environment, severity, resolution, past, explanation }: EpisodeView): Cell[] {
  const state = (resolution?.reason.replace('_', ' ') ?? 'open') + (past ? ', past' : '');
  return [
    formatTime(onset.at),
    environment,
    { text: severity, style: SEVERITY_STYLES[severity] },
    state,
    explanation.summary,
  ];
}

const fetchEpisodes = (api: ApiClient, agent: string, { environment }: EpisodeOptions): Promise<EpisodeList> =>
  api.get(`${agentPath(agent)}/episodes`, { environment, limit: '500' });

export async function listEpisodes(agent: string, options: EpisodeOptions): Promise<void> {
  const columns = ['Onset', 'Environment', 'Severity', 'State', 'What changed'].map((title) => ({ title }));
  print(await fetchEpisodes(new ApiClient(options), agent, options), options, ({ episodes }) =>
    episodes.length === 0 ? 'No episodes.' : renderTable(columns, episodes.map(episodeRow)),
  );
}

export async function acceptEpisode(agent: string, options: EpisodeOptions): Promise<void> {
  const api = new ApiClient(options);
  const open = (await fetchEpisodes(api, agent, options)).episodes.filter(({ resolution }) => resolution === null);
  if (open.length === 0) throw new CliError(`${agent} has no open episode.`);
  if (open.length > 1) {
    throw new CliError(`Choose one with --environment: ${open.map(({ environment }) => environment).join(', ')}`);
  }
  const accepted = await api.request<StoredEpisode>('POST', `/episodes/${open[0]!.id}/accept`);
  print(accepted, options, ({ explanation }) => printable(`Accepted as the new normal: ${explanation.summary}`));
}

function parseBudget(text: string): [signal: string, share: number] {
  const [, signal, percent] = /^(\w+)=\+?(\d+(?:\.\d+)?)%$/.exec(text) ?? [];
  if (!signal) throw new CliError(`--budget takes a signal and a percentage, such as cost_usd=80%, and not "${text}".`);
  return [signal, Number(percent) / 100];
}

function describeBudget(budget: ReleaseBudget): string {
  const allowed = Object.entries(budget).filter(([, share]) => share > 0);
  const parts = allowed.map(
    ([name, share]) => `${name} ${formatChange(share, signalNamed(name)?.unit ?? 'count').replace('+', '')}`,
  );
  return parts.length > 0
    ? `It may get worse by: ${parts.join(', ')}. Anything more pages.`
    : 'Anything that gets worse pages.';
}

export async function announceRelease(agent: string, options: ReleaseOptions): Promise<void> {
  const { field, value, soakMinutes } = options;
  if (soakMinutes !== undefined && !/^\d+(\.\d+)?$/.test(soakMinutes))
    throw new CliError('--soak-minutes takes a number.');
  const body = {
    field,
    value,
    soak_minutes: soakMinutes && Number(soakMinutes),
    budget: options.budget && Object.fromEntries(options.budget.map(parseBudget)),
  };
  const release = await new ApiClient(options).request<ReleaseView>('POST', `${agentPath(agent)}/releases`, body);
  print(
    release,
    options,
    ({ soak_minutes, budget }) =>
      `${printable(`Announced ${field} ${value} for ${agent}.`)} Within its budget, its episode pages nobody and is accepted after ${soak_minutes} minutes.\n${describeBudget(budget)}`,
  );
}

export async function pinBaseline(agent: string, options: PinOptions): Promise<void> {
  const { from, to, environment } = options;
  const pinned = await new ApiClient(options).request<PinList>('POST', `${agentPath(agent)}/baseline`, {
    from,
    to,
    environment,
  });
  print(pinned, options, ({ pins }) =>
    pins
      .map((pin) =>
        printable(
          `Pinned ${pin.runs} runs in ${pin.environment}, from ${formatTime(pin.from)} to ${formatTime(pin.to)}.`,
        ),
      )
      .join('\n'),
  );
}

export async function unpinBaseline(agent: string, options: EpisodeOptions): Promise<void> {
  await new ApiClient(options).request(
    'DELETE',
    withQuery(`${agentPath(agent)}/baseline`, { environment: options.environment }),
  );
  console.log('The baseline is automatic.');
}
