import { type Fingerprint, foldNames, settingsOf, type StoredEpisode, UNJUDGED } from '@agentdrift/contracts';
import {
  acceptEpisode,
  addSummary,
  comesFromReplays,
  emptySummary,
  look,
  MAX_PINNED_RUNS,
  pinBaseline,
  SIGNALS,
  summarise,
  type Summary,
  unpinBaseline,
} from '@agentdrift/engine';
import { type AgentEnvironment, RunReader, type TimeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { SummaryReader } from '../summaries/summary.reader.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { decide } from '../watch/decisions.js';
import { WatchService } from '../watch/watch.service.js';
import { trailingHour } from './dimension-reader.js';
import type { Pin } from './pin.entity.js';
import { PinRepository } from './pin.repository.js';

/** Up to this many runs, a pin is made from the runs themselves and its edges are exact. */
const MAX_RUNS_READ = 10_000;
const SAMPLED_STRETCHES = 20;

interface Pinned {
  environment: AgentEnvironment;
  pin: Pin;
}

/** Changes what counts as an environment's normal behaviour. Each method gives the changed environment, for `saveAgent`. */
@Injectable()
export class BaselineService {
  constructor(
    private readonly runs: RunReader,
    private readonly summaries: SummaryReader,
    private readonly pins: PinRepository,
    private readonly watches: WatchService,
  ) {}

  /** Gives undefined, and changes nothing, when the range has no runs. */
  async pin(
    lock: AgentLock,
    environment: AgentEnvironment,
    range: TimeRange,
    actor: string,
  ): Promise<Pinned | undefined> {
    const pinned = await this.replacePin(lock, environment, range, actor);
    if (!pinned) return undefined;
    // A look with no runs judges the trailing hour against the new pin.
    const watch = await this.watches.load(lock, pinned.environment);
    const saved = await this.watches.save(lock, watch, decide(watch, look({ ...watch, arrivals: [] })));
    return { environment: saved.environment, pin: pinned.pin };
  }

  async unpin(lock: AgentLock, environment: AgentEnvironment): Promise<AgentEnvironment> {
    if (!(await this.pins.remove(lock.tx, environment.id))) return environment;
    const watch = await this.watches.load(lock, environment);
    const decision = decide(watch, unpinBaseline(watch));
    // With monitoring off, the environment goes on showing no status.
    const judgement = settingsOf(lock.agent).monitor ? decision.judgement : (environment.judgement ?? UNJUDGED);
    return (await this.watches.save(lock, watch, { ...decision, judgement })).environment;
  }

  /** Makes the behaviour since the open episode's onset the normal one. A pin moves to those runs. */
  async accept(
    lock: AgentLock,
    drifting: AgentEnvironment,
    open: StoredEpisode,
    actor: string,
  ): Promise<{ environment: AgentEnvironment; accepted: StoredEpisode }> {
    const watch = await this.watches.load(lock, drifting);
    const { environment, ended } = await this.watches.save(lock, watch, decide(watch, acceptEpisode(watch)));
    const sinceOnset = { from: Date.parse(open.onset.at), to: trailingHour(lock.now).to };
    const hasPin = (await this.pins.find(environment.id, lock.tx)) !== null;
    const moved = hasPin ? await this.replacePin(lock, environment, sinceOnset, actor) : undefined;
    return { environment: moved?.environment ?? environment, accepted: ended.find(({ id }) => id === open.id)! };
  }

  private async replacePin(
    lock: AgentLock,
    environment: AgentEnvironment,
    range: TimeRange,
    actor: string,
  ): Promise<Pinned | undefined> {
    const { summary, sample } = await this.read(lock, environment, range);
    if (sample.length === 0) return undefined;
    const times = { range_from: new Date(range.from), range_to: new Date(range.to), pinned_at: new Date(lock.now) };
    const pin = { environment_id: environment.id, ...times, pinned_by: actor, summary };
    await this.pins.save(lock.tx, pin);
    const since = await this.sample(lock, environment, { from: range.to, to: trailingHour(lock.now).to });
    const watch = await this.watches.load(lock, environment);
    const saved = await this.watches.save(lock, watch, decide(watch, pinBaseline({ ...watch, runs: sample, since })));
    return { environment: saved.environment, pin };
  }

  /** The range's summary for the thresholds, and an evenly thinned sample of its runs for the watch. */
  private async read(
    lock: AgentLock,
    environment: AgentEnvironment,
    range: TimeRange,
  ): Promise<{ summary: Summary; sample: Fingerprint[] }> {
    const { tx, agent } = lock;
    const environments = [environment];
    const bucketed = await this.summaries.total({ agent, environments }, range, tx);
    const summary = emptySummary();
    let [sample, every] = [[] as Fingerprint[], 1];
    for await (const page of this.runs.pages(
      { environments, ...range, countedOnly: true, limit: MAX_PINNED_RUNS },
      tx,
    )) {
      const runs = page.map(({ fingerprint }) => fingerprint);
      sample.push(...runs.filter((_, at) => (summary.runs + at) % every === 0).map(foldNames));
      if (sample.length > MAX_PINNED_RUNS) [sample, every] = [sample.filter((_, at) => at % 2 === 0), 2 * every];
      addSummary(summary, summarise(runs));
      if (summary.runs > MAX_RUNS_READ)
        return { summary: bucketed, sample: await this.sample(lock, environment, range) };
    }
    for (const { name } of SIGNALS.filter(comesFromReplays)) {
      if (bucketed.signals[name]) summary.signals[name] = bucketed.signals[name];
    }
    return { summary, sample };
  }

  /** The latest runs of each of a number of equal stretches from the range's first run to its last. */
  private async sample({ tx }: AgentLock, environment: AgentEnvironment, range: TimeRange): Promise<Fingerprint[]> {
    const environments = [environment];
    const [first] = await this.runs.list({ environments, ...range, order: 'oldest', limit: 1 }, tx);
    if (!first) return [];
    const [last] = await this.runs.list({ environments, ...range, order: 'newest', limit: 1 }, tx);
    const start = first.fingerprint.started_at;
    const length = (Math.min(range.to, last!.fingerprint.started_at + 1) - start) / SAMPLED_STRETCHES;
    const sample: Fingerprint[] = [];
    for (let stretch = 0; stretch < SAMPLED_STRETCHES; stretch++) {
      const limit = Math.floor((MAX_PINNED_RUNS - sample.length) / (SAMPLED_STRETCHES - stretch));
      const from = start + stretch * length;
      sample.push(...(await this.runs.latest({ environments, from, to: from + length, limit }, tx)).map(foldNames));
    }
    return sample;
  }
}
