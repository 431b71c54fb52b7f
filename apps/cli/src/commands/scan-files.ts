import { getHeapStatistics } from 'node:v8';
import {
  byStart,
  type Coincidence,
  DRIFT_STATUSES,
  type DriftStatus,
  type Episode,
  type Fingerprint,
  type NearMiss,
  type Sensitivity,
  type WatchSettings,
} from '@agentdrift/contracts';
import {
  coincidences,
  type Footprint,
  footprintOf,
  formatNumber,
  HistoryReplay,
  type WatchedEpisode,
} from '@agentdrift/engine';
import { identityOf } from '@agentdrift/traces';
import { CliError } from '../cli-error.js';
import { printable } from '../render/terminal.js';
import { readRunFile } from '../run-files.js';
import { fileLabel, TraceFiles } from '../trace-files.js';

const RUNS_PER_MEMORY_CHECK = 20_000;
const FULLEST_HEAP = 0.75;

export interface ScanOptions {
  agent?: string;
  sensitivity: Sensitivity;
  segmentBy?: string;
}

export interface ScannedEpisode extends Episode {
  environment: string;
  onset_run_id: string;
  resolved_run_id: string | null;
  signals: string[];
  coincides_with: Coincidence[];
}

export interface ScannedAgent {
  agent: string;
  runs: number;
  /** The status of the agent's worst environment after its last run. */
  status: DriftStatus;
  missing: string[];
  /** The signals that came closest to drift in that environment, and why each did not count. */
  closest: NearMiss[];
  episodes: ScannedEpisode[];
}

/** Each agent's runs by id. All are read before any is judged, because files come in any order. */
async function readAgents(
  paths: readonly string[],
  only: string | undefined,
  now: number,
): Promise<Map<string, Map<string, Fingerprint>>> {
  const agents = new Map<string, Map<string, Fingerprint>>();
  const reusedIds = new Set<string>();
  let count = 0;
  function take(run: Fingerprint): void {
    if (only !== undefined && run.agent !== only) return;
    let runs = agents.get(run.agent);
    if (!runs) agents.set(run.agent, (runs = new Map<string, Fingerprint>()));
    const first = runs.get(run.run_id);
    if (!first) runs.set(run.run_id, run);
    else if (identityOf(first, first.started_at) !== identityOf(run, run.started_at)) reusedIds.add(run.run_id);
    if (++count % RUNS_PER_MEMORY_CHECK > 0) return;
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    if (used < FULLEST_HEAP * limit) return;
    throw new CliError(
      `Out of memory after ${formatNumber(count)} runs. Scan one agent at a time with --agent, or allow more with NODE_OPTIONS=--max-old-space-size=MEGABYTES.`,
    );
  }
  const distinct = new Set(paths);
  const files = new TraceFiles(distinct.size);
  for (const path of distinct) {
    const { read, skipped } = await readRunFile(path, now, take, files);
    if (skipped > 0 && read === 0 && !files.hasRunsToCome)
      throw new CliError(printable(`There is no valid trace in ${fileLabel(path)}.`));
    if (skipped > 0) console.error(printable(`Left out ${skipped} of the traces in ${fileLabel(path)}.`));
  }
  if (only !== undefined && count === 0) throw new CliError(printable(`There is no run of the agent ${only}.`));
  if (reusedIds.size > 0) {
    const [example] = reusedIds;
    const ids = `${formatNumber(reusedIds.size)} of the run ids, such as ${example},`;
    console.error(printable(`For ${ids} there are different runs. Only the first run with each id is judged.`));
  }
  return agents;
}

function scanned(
  environment: string,
  { baseline: _baseline, current: _current, ...episode }: WatchedEpisode,
): ScannedEpisode {
  return {
    environment,
    onset_run_id: episode.onset.run_id,
    resolved_run_id: episode.resolution?.run_id ?? null,
    signals: [...new Set(episode.findings.map(({ signal }) => signal))],
    ...episode,
    coincides_with: [],
  };
}

function scanAgent(
  agent: string,
  runs: Fingerprint[],
  settings: WatchSettings,
  footprints: Map<ScannedEpisode, Footprint>,
): ScannedAgent {
  const result: ScannedAgent = { agent, runs: runs.length, status: 'unknown', missing: [], closest: [], episodes: [] };
  for (const environment of new Set(runs.sort(byStart).map((run) => run.environment))) {
    const replay = new HistoryReplay(settings);
    const ended = replay.add(runs.filter((run) => run.environment === environment));
    const { episodes, status, missing, closest } = replay.finish();
    for (const episode of [...ended, ...episodes]) {
      result.episodes.push(scanned(environment, episode));
      footprints.set(result.episodes.at(-1)!, footprintOf(agent, environment, episode));
    }
    result.status = DRIFT_STATUSES.findLast((worst) => worst === status || worst === result.status)!;
    if (result.status === status) result.closest = closest;
    result.missing = [...new Set([...result.missing, ...missing])];
  }
  result.episodes.sort((a, b) => Date.parse(a.opened_at) - Date.parse(b.opened_at));
  return result;
}

export async function scanFiles(paths: readonly string[], options: ScanOptions, now: number): Promise<ScannedAgent[]> {
  const settings = { sensitivity: options.sensitivity, segment_by: options.segmentBy ?? null };
  const agents = await readAgents(paths, options.agent, now);
  const footprints = new Map<ScannedEpisode, Footprint>();
  const results = [...agents.keys()]
    .sort()
    .map((agent) => scanAgent(agent, [...agents.get(agent)!.values()], settings, footprints));
  const all = [...footprints.values()];
  for (const [episode, footprint] of footprints) episode.coincides_with = coincidences(footprint, all);
  return results;
}
