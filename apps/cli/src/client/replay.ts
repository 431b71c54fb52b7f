import { setTimeout as sleep } from 'node:timers/promises';
import type { ReplayList, ReplayResultList, ReplayView } from '@agentdrift/contracts';
import { formatValue } from '@agentdrift/engine';
import { VERDICT_EXIT_CODES } from '../commands/gate.js';
import { progressLine, renderReplay, renderReplayList } from '../render/replay.js';
import { agentPath, ApiClient, ApiError, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

const POLL_MS = 500;
/** How long to keep polling while the server is unreachable. A replay survives a restart of the server. */
const LONGEST_OUTAGE_MS = 60_000;

export interface ShowOptions extends ConnectionOptions {
  pairs: number;
  minQuality?: number;
}

export interface ReplayOptions extends ShowOptions {
  variant?: string;
  target?: string;
  environment?: string;
  maxSessions?: number;
  wait: boolean;
}

const replayPath = (id: string): string => `/replays/${encodeURIComponent(id)}`;

const isUnderWay = ({ status }: ReplayView): boolean => status === 'pending' || status === 'running';

/** Progress goes to standard error: on one line in a terminal, and otherwise a line for each tenth. */
async function follow(api: ApiClient, first: ReplayView): Promise<ReplayView> {
  const { stderr } = process;
  let [replay, answeredAt, shown] = [first, Date.now(), ''];
  while (isUnderWay(replay)) {
    const stage = `${replay.status} ${Math.floor((10 * replay.done) / replay.total)}`;
    if (stderr.isTTY) stderr.write(`\r${progressLine(replay)}\u001b[K`);
    else if (stage !== shown) stderr.write(`${progressLine(replay)}\n`);
    shown = stage;
    await sleep(POLL_MS);
    try {
      [replay, answeredAt] = [await api.get<ReplayView>(replayPath(replay.id)), Date.now()];
    } catch (error) {
      const isOutage = error instanceof ApiError && (error.problem?.status ?? 503) >= 500;
      if (!isOutage || Date.now() - answeredAt > LONGEST_OUTAGE_MS) throw error;
    }
  }
  if (stderr.isTTY) stderr.write('\r\u001b[K');
  return replay;
}

function withQualityBar(replay: ReplayView, min: number | undefined): ReplayView {
  const { verdict, quality, reasons } = replay;
  if (min === undefined || verdict === null || (quality !== null && quality >= min)) return replay;
  const reason =
    quality === null
      ? 'Quality is unknown, so --min-quality cannot be met'
      : `Quality is below --min-quality (${formatValue(min, 'share')})`;
  return {
    ...replay,
    verdict: quality === null && verdict !== 'fail' ? 'inconclusive' : 'fail',
    reasons: [...reasons, reason],
  };
}

async function report(api: ApiClient, begun: ReplayView, options: ShowOptions): Promise<void> {
  const replay = withQualityBar(await follow(api, begun), options.minQuality);
  const { results } = await api.get<ReplayResultList>(`${replayPath(replay.id)}/results`);
  print({ ...replay, results }, options, () => renderReplay(replay, results, options.pairs));
  process.exitCode = replay.status === 'failed' ? 1 : VERDICT_EXIT_CODES[replay.verdict ?? 'inconclusive'];
}

export async function startReplay(agent: string, options: ReplayOptions): Promise<void> {
  const { variant, target, environment, maxSessions: max_sessions } = options;
  const api = new ApiClient(options);
  const body = { variant, target, environment, max_sessions };
  const replay = await api.request<ReplayView>('POST', `${agentPath(agent)}/replays`, body);
  if (!options.wait) return print(replay, options, ({ id }) => id);
  console.error(`Started ${replay.id}. It goes on if you leave; "agentdrift replays cancel ID" ends it.`);
  await report(api, replay, options);
}

export async function showReplay(id: string, options: ShowOptions): Promise<void> {
  const api = new ApiClient(options);
  await report(api, await api.get<ReplayView>(replayPath(id)), options);
}

export async function listReplays(agent: string, options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<ReplayList>(`${agentPath(agent)}/replays`), options, renderReplayList);
}

export async function controlReplay(id: string, verb: string, options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).request<ReplayView>('POST', `${replayPath(id)}/${verb}`), options, progressLine);
}
