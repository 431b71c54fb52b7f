import { DAY_MS, type Fingerprint, MINUTE_MS } from '@agentdrift/contracts';
import {
  HistoryReplay,
  look,
  type Look,
  type LookInput,
  type WatchedEpisode,
  type WatchInput,
  type WatchState,
} from '../src/index.js';
import { type Habits, researchAgent, START } from './sample-runs.js';

export const DEFAULTS = { sensitivity: 'normal', segment_by: null } as const;
export const RELEASE = { versions: { prompt_version: '18' } };
export const LOOPING = { extraSearches: 3 };

/** Gives an agent's next runs, `gapMs` apart. Habits may depend on chance and on the time since the first run. */
export function traffic(seed: number, gapMs = MINUTE_MS) {
  const next = researchAgent(seed);
  let made = 0;
  return (count: number, habits: Habits | ((chance: number, elapsedMs: number) => Habits) = {}) =>
    next(count, (chance) => {
      const elapsedMs = gapMs * made++;
      return { started_at: START + elapsedMs, ...(typeof habits === 'function' ? habits(chance, elapsedMs) : habits) };
    });
}

export function scan(runs: Fingerprint[], settings = {}) {
  const replay = new HistoryReplay({ ...DEFAULTS, ...settings });
  const ended = replay.add(runs);
  const last = replay.finish();
  return { ...last, episodes: [...ended, ...last.episodes] };
}

export const numberOf = (runId: string) => Number(runId.slice(1));

/** Does what the platform does: keeps the state as JSON, and stores episodes by their ordinal. */
export class Platform {
  json = 'null';
  now = START + 1000 * DAY_MS;
  private readonly stored = new Map<number, WatchedEpisode>();

  constructor(public settings = {}) {}

  get episodes() {
    return [...this.stored.values()];
  }

  act<Extra>(action: (input: WatchInput & Extra) => Look, extra = {} as Extra) {
    const state = JSON.parse(this.json) as WatchState | null;
    const result = action({ state, settings: { ...DEFAULTS, ...this.settings }, now: this.now, ...extra });
    this.json = JSON.stringify(result.state);
    for (const episode of result.episodes) this.stored.set(episode.ordinal, episode);
    return result;
  }

  send(arrivals: Fingerprint[], thresholds?: LookInput['thresholds']) {
    return this.act(look, { arrivals, thresholds });
  }
}
