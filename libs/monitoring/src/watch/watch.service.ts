import {
  isoTime,
  MINUTE_MS,
  settingsOf,
  type StoredEpisode,
  UNJUDGED,
  VERDICTS,
  worstStatusFirst,
} from '@agentdrift/contracts';
import { OutboxRelay, type Transaction } from '@agentdrift/platform';
import { type Agent, type AgentEnvironment, AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { DimensionReader, trailingHour, windowOf } from '../baselines/dimension-reader.js';
import { PinRepository } from '../baselines/pin.repository.js';
import { EpisodeWriter } from '../episodes/episode-writer.js';
import { EpisodeRepository } from '../episodes/episode.repository.js';
import type { AgentLock } from './agent-lock.js';
import { type Decision, markRetired, type Watch } from './decisions.js';
import { VerdictRepository } from './verdict.repository.js';
import { WatchRepository } from './watch.repository.js';

const FINDINGS_IN_LIST = 3;
/** An alert waits no longer than this for the rest of a backlog. */
const LONGEST_BACKLOG_WAIT_MS = 10 * MINUTE_MS;

export interface SavedWatch {
  /** With its new judgement. */
  environment: AgentEnvironment;
  open: StoredEpisode | undefined;
  /** The episodes that this step ended. */
  ended: StoredEpisode[];
}

export type AgentChanges = Partial<Pick<Agent, 'settings' | 'look_wanted_at' | 'next_look_at' | 'busy_until'>>;

/** An episode that opens in a backlog may end in it too, so its alert waits for the runs that had come in by then. */
function backlogFoundAt({ now, knownTo }: AgentLock, before: Watch, open: StoredEpisode | undefined): Date | null {
  if (!open || knownTo === undefined) return null;
  const isNew = open.id !== before.open?.id || open.past !== before.open.past;
  const foundAt = before.environment.backlog_found_at?.getTime() ?? (isNew ? now : -Infinity);
  return knownTo < foundAt && now - foundAt < LONGEST_BACKLOG_WAIT_MS ? new Date(foundAt) : null;
}

/** A verdict is sent when this changes. It leaves out the findings' numbers, which move with every run. */
function verdictKey({ environment, open }: Pick<SavedWatch, 'environment' | 'open'>): string {
  const { status, findings, missing, silent_since, idle } = environment.judgement ?? UNJUDGED;
  return JSON.stringify([
    [status, missing, silent_since, idle, environment.backlog_found_at],
    findings.map(({ signal, subject, severity }) => `${signal} ${subject} ${severity}`).sort(),
    open && [open.id, open.past, open.intended, open.improvement_only],
  ]);
}

/** An agent is listed with the status of its worst environment. */
function rollUp(
  environments: readonly AgentEnvironment[],
): Pick<Agent, 'last_run_at' | 'status' | 'score' | 'judgement'> {
  const [worst = UNJUDGED] = environments.flatMap(({ judgement }) => judgement ?? []).sort(worstStatusFirst);
  const lastRuns = environments.flatMap(({ last_run_at }) => last_run_at?.getTime() ?? []);
  return {
    last_run_at: lastRuns.length > 0 ? new Date(Math.max(...lastRuns)) : null,
    status: worst.status,
    score: worst.score,
    judgement: { ...worst, findings: worst.findings.slice(0, FINDINGS_IN_LIST) },
  };
}

/**
 * Loads and saves watches, for the detector's looks and for a person's accepting or pinning alike. Inside `withLock`,
 * call `load` and `save` around each decision, and end with one `saveAgent`.
 */
@Injectable()
export class WatchService {
  /** The transactions that have queued a verdict, which the relay can send as soon as they commit. */
  private readonly withVerdicts = new WeakSet<Transaction>();

  constructor(
    private readonly agents: AgentRepository,
    private readonly watches: WatchRepository,
    private readonly pins: PinRepository,
    private readonly episodes: EpisodeRepository,
    private readonly episodeWriter: EpisodeWriter,
    private readonly dimensions: DimensionReader,
    private readonly verdicts: VerdictRepository,
    private readonly relay: OutboxRelay,
  ) {}

  /**
   * Gives undefined if the agent is gone or, with `skip`, if another transaction holds its lock. `skip` is for the
   * detector's frequent work, so it also leaves out the archived environments that have nothing waiting.
   */
  async withLock<T>(
    agentId: number,
    whenTaken: 'wait' | 'skip',
    work: (lock: AgentLock) => Promise<T>,
  ): Promise<T | undefined> {
    const done = await this.agents.withLock(agentId, whenTaken, async (tx, agent) => {
      const environments = await (whenTaken === 'skip'
        ? this.agents.watchedEnvironments(agent, tx)
        : this.agents.environments(agent, tx));
      return { tx, result: await work({ tx, agent, environments, now: Date.now() }) };
    });
    if (done && this.withVerdicts.delete(done.tx)) this.relay.wake(VERDICTS);
    return done?.result;
  }

  async load(lock: AgentLock, environment: AgentEnvironment): Promise<Watch> {
    const { tx, agent } = lock;
    const now = lock.knownTo ?? lock.now;
    const pin = await this.pins.find(environment.id, tx);
    return {
      environment,
      now,
      settings: settingsOf(agent),
      state: await this.watches.load(tx, environment.id),
      open: environment.judgement?.status === 'drift' ? await this.episodes.open(environment.id, tx) : undefined,
      thresholds: pin ? await this.dimensions.judgeLastHour(agent, environment, pin, now, tx) : undefined,
    };
  }

  /** Stores the watch's state and episodes, and a verdict if anything of note changed. */
  async save(lock: AgentLock, watch: Watch, { look, judgement, liveFrom }: Decision): Promise<SavedWatch> {
    await this.watches.save(lock.tx, watch.environment.id, look.state);
    const written = await this.episodeWriter.save(lock, watch.environment, look.episodes, liveFrom);
    const stillOpen = look.status === 'drift' ? watch.open : undefined;
    const open = written.open ?? (stillOpen && (await this.episodeWriter.refresh(lock, watch.environment, stillOpen)));
    const environment = { ...watch.environment, judgement, backlog_found_at: backlogFoundAt(lock, watch, open) };
    const saved = { environment, open, ended: written.ended };
    if (verdictKey(saved) !== verdictKey(watch) || saved.ended.some(({ past }) => !past))
      await this.announce(lock, watch, saved);
    return saved;
  }

  /** Writes the given versions of environments, and the agent's row with the status that follows from them. */
  async saveAgent(lock: AgentLock, updated: readonly AgentEnvironment[], changes: AgentChanges = {}): Promise<void> {
    const environments = lock.environments.map((loaded) => updated.find(({ id }) => id === loaded.id) ?? loaded);
    for (const [index, environment] of environments.entries()) {
      if (JSON.stringify(environment) !== JSON.stringify(lock.environments[index]))
        await this.agents.saveEnvironment(lock.tx, environment);
    }
    await this.agents.save(lock.tx, { ...lock.agent, ...rollUp(environments), ...changes });
  }

  /** Gives up on an environment from which no more runs are expected. The result is for `saveAgent`. */
  async retire(lock: AgentLock, active: AgentEnvironment): Promise<AgentEnvironment> {
    const environment = { ...active, live: false };
    const { judgement, last_run_at } = environment;
    if (!judgement || judgement.silent_since || !last_run_at || !settingsOf(lock.agent).monitor) return environment;
    const watch = await this.load(lock, environment);
    return (await this.save(lock, watch, markRetired(watch, last_run_at.toISOString()))).environment;
  }

  private async announce(lock: AgentLock, before: Watch, { environment, open, ended }: SavedWatch): Promise<void> {
    const { tx, agent } = lock;
    const { now, thresholds } = before;
    const { dimensions } = thresholds ?? (await this.dimensions.judgeLastHour(agent, environment, null, now, tx));
    await this.verdicts.announce(tx, agent, {
      project: agent.project,
      agent: agent.name,
      environment: environment.name,
      sequence: await this.agents.nextVerdictSequence(tx, agent.id),
      at: isoTime(lock.now),
      previous_status: (before.environment.judgement ?? UNJUDGED).status,
      ...(environment.judgement ?? UNJUDGED),
      window: windowOf({ ...trailingHour(now), to: now }),
      dimensions,
      episode: open ?? null,
      ...(environment.backlog_found_at && { backlog: true }),
      ended: ended.filter(({ past }) => !past),
    });
    this.withVerdicts.add(tx);
  }
}
