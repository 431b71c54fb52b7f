import {
  isoTime,
  type Judgement,
  MINUTE_MS,
  settingsOf,
  type StoredEpisode,
  UNJUDGED,
  VERDICTS,
  worstStatusFirst,
} from '@agentdrift/contracts';
import { type DimensionsJudgement, type Look, scoreFindings, type WatchInput } from '@agentdrift/engine';
import { OutboxRelay } from '@agentdrift/platform';
import { type AgentEnvironment, AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { DimensionReader, trailingHour, windowOf } from '../baselines/dimension-reader.js';
import { PinRepository } from '../baselines/pin.repository.js';
import { EpisodeRepository } from '../episodes/episode.repository.js';
import { EpisodeService } from '../episodes/episode.service.js';
import type { AgentLock } from './agent-lock.js';
import { VerdictRepository } from './verdict.repository.js';
import { WatchRepository } from './watch.repository.js';

const FINDINGS_IN_LIST = 3;
/** An alert waits no longer than this for the rest of a backlog. */
const LONGEST_BACKLOG_WAIT_MS = 10 * MINUTE_MS;

export interface WatchContext extends WatchInput {
  open: StoredEpisode | undefined;
  /** The trailing hour against the pin, if there is one. */
  thresholds: DimensionsJudgement | undefined;
}

type Silence = Pick<Judgement, 'silent_since' | 'idle'>;

export interface AdvanceOptions {
  /** Replaces parts of the judgement that the watch came to. */
  overrule?: Partial<Judgement>;
  /** A silence that begins now. One that has begun goes on by itself. */
  silence?: Silence;
  /** The start of the first live run that the operation shows to the watch. */
  liveFrom?: number;
}

/** Only a newer run ends a silence: not a pin, nor older history. An open episode is never hidden behind one. */
function whileSilent({ silent_since, idle }: Silence, lastRunAt: Date | null, { status }: Look): Partial<Judgement> {
  if (silent_since !== lastRunAt?.toISOString() || status === 'drift') return {};
  return { status: UNJUDGED.status, score: 0, findings: [], silent_since, idle };
}

/** An episode that opens in a backlog may end in it too, so its alert waits for the runs that had come in by then. */
function backlogFoundAt({ now, knownTo }: AgentLock, before: Date | null, isNew: boolean): Date | null {
  const foundAt = before?.getTime() ?? (isNew ? now : -Infinity);
  return knownTo !== undefined && knownTo < foundAt && now - foundAt < LONGEST_BACKLOG_WAIT_MS
    ? new Date(foundAt)
    : null;
}

/** What a verdict is sent for. A finding's numbers move with every run, and are not part of it. */
function gist({ judgement, backlog_found_at }: AgentEnvironment, open: StoredEpisode | undefined): string {
  const { status, findings, missing, silent_since, idle } = judgement ?? UNJUDGED;
  return JSON.stringify([
    [status, missing, silent_since, idle, backlog_found_at],
    findings.map(({ signal, subject, severity }) => `${signal} ${subject} ${severity}`).sort(),
    open && [open.id, open.past, open.intended, open.improvement_only],
  ]);
}

function judgementOf({ status, findings, closest, missing, baseline }: Look): Judgement {
  const collected = { runs: baseline.runs, needed: baseline.needed };
  return { status, score: scoreFindings(findings).score, findings, closest, missing, collected, silent_since: null };
}

/** The one way that a watch changes, whether by the detector's looks or by a person's accepting or pinning. */
@Injectable()
export class WatchService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly watches: WatchRepository,
    private readonly pins: PinRepository,
    private readonly episodes: EpisodeRepository,
    private readonly episodeService: EpisodeService,
    private readonly dimensions: DimensionReader,
    private readonly verdicts: VerdictRepository,
    private readonly relay: OutboxRelay,
  ) {}

  /**
   * Gives undefined if the agent is gone or, with `skip`, if another lock is under way. `skip` is for the detector's
   * frequent work, so it also leaves out the archived environments that have nothing waiting.
   */
  async withLock<T>(
    agentId: number,
    whenTaken: 'wait' | 'skip',
    work: (lock: AgentLock) => Promise<T>,
  ): Promise<T | undefined> {
    let announced = false;
    const result = await this.agents.withLock(agentId, whenTaken, async (tx, agent) => {
      const environments = await (whenTaken === 'skip'
        ? this.agents.watchedEnvironments(agent, tx)
        : this.agents.environments(agent, tx));
      const lock = { tx, agent, environments, now: Date.now() };
      const before = {
        sequence: agent.verdict_sequence,
        environments: lock.environments.map((item) => JSON.stringify(item)),
      };
      const outcome = await work(lock);
      for (const [index, environment] of lock.environments.entries()) {
        if (JSON.stringify(environment) !== before.environments[index])
          await this.agents.saveEnvironment(tx, environment);
      }
      await this.agents.save(tx, this.rolledUp(lock));
      announced = agent.verdict_sequence > before.sequence;
      return outcome;
    });
    if (announced) this.relay.wake(VERDICTS);
    return result;
  }

  /**
   * Applies one of the engine's operations to an environment's watch, stores its episodes, and announces a verdict if
   * anything of note changed.
   */
  async advance(
    lock: AgentLock,
    environment: AgentEnvironment,
    operate: (context: WatchContext) => Look | Promise<Look>,
    { overrule, silence, liveFrom }: AdvanceOptions = {},
  ): Promise<{ look: Look; open: StoredEpisode | undefined; ended: StoredEpisode[] }> {
    const { tx, agent } = lock;
    const now = lock.knownTo ?? lock.now;
    const pin = await this.pins.find(environment.id, tx);
    const thresholds = pin ? await this.dimensions.judgeLastHour(agent, environment, pin, now, tx) : undefined;
    const wasOpen =
      environment.judgement?.status === 'drift' ? await this.episodes.open(environment.id, tx) : undefined;
    const state = await this.watches.load(tx, environment.id);
    const look = await operate({ state, settings: settingsOf(agent), now, open: wasOpen, thresholds });
    await this.watches.save(tx, environment.id, look.state);

    const ended: StoredEpisode[] = [];
    let open: StoredEpisode | undefined;
    for (const watched of look.episodes) {
      const { episode, justEnded } = await this.episodeService.keep(lock, environment, watched, liveFrom);
      if (justEnded) ended.push(episode);
      if (episode.resolution === null) open = episode;
    }
    if (wasOpen && look.status === 'drift') open ??= await this.episodeService.refresh(lock, environment, wasOpen);

    const previous = environment.judgement ?? UNJUDGED;
    const previousGist = gist(environment, wasOpen);
    const judgement = (environment.judgement = {
      ...judgementOf(look),
      ...(overrule ?? whileSilent(silence ?? previous, environment.last_run_at, look)),
    });
    const isNew = open?.id !== wasOpen?.id || open?.past !== wasOpen?.past;
    environment.backlog_found_at = open ? backlogFoundAt(lock, environment.backlog_found_at, isNew) : null;
    if (gist(environment, open) !== previousGist || ended.some(({ past }) => !past)) {
      await this.verdicts.announce(tx, agent, {
        project: agent.project,
        agent: agent.name,
        environment: environment.name,
        sequence: ++agent.verdict_sequence,
        at: isoTime(lock.now),
        previous_status: previous.status,
        ...judgement,
        window: windowOf({ ...trailingHour(now), to: now }),
        dimensions: (thresholds ?? (await this.dimensions.judgeLastHour(agent, environment, null, now, tx))).dimensions,
        episode: open ?? null,
        ...(environment.backlog_found_at && { backlog: true }),
        ended: ended.filter(({ past }) => !past),
      });
    }
    return { look, open, ended };
  }

  private rolledUp({ agent, environments }: AgentLock): AgentLock['agent'] {
    const [worst = UNJUDGED] = environments.flatMap(({ judgement }) => judgement ?? []).sort(worstStatusFirst);
    const lastRuns = environments.flatMap(({ last_run_at }) => last_run_at?.getTime() ?? []);
    return Object.assign(agent, {
      last_run_at: lastRuns.length > 0 ? new Date(Math.max(...lastRuns)) : null,
      status: worst.status,
      score: worst.score,
      judgement: { ...worst, findings: worst.findings.slice(0, FINDINGS_IN_LIST) },
    });
  }
}
