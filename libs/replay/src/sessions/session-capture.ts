import { setTimeout as sleep } from 'node:timers/promises';
import {
  DAY_MS,
  DEFAULT_ENVIRONMENT,
  LIMITS,
  MINUTE_MS,
  SECOND_MS,
  SESSIONS_KEPT,
  settingsOf,
  type Span,
  type Trace,
} from '@agentdrift/contracts';
import { comesFromReplays, DIMENSIONS } from '@agentdrift/engine';
import { type Loop, Loops } from '@agentdrift/platform';
import { evenlySpread, readSession, type Session, storableName } from '@agentdrift/traces';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { ReplaySessionRepository, type CaptureState } from './replay-session.repository.js';

/** With this many calls waiting, newer ones are ignored. */
const MAX_WAITING = 2000;
const LONGEST_WAIT_MS = 10 * SECOND_MS;
/** After a burst, a process handles at most 20 agents or 100 sessions a second, however many are due. */
const PACE_MS = { burst: MINUTE_MS, agent: 50, session: 10 };
/** An agent with this many calls, and no session among those tried, is left alone for a second. */
const UNUSABLE_CALLS = 10;
const PAUSED_COOLDOWN_MS = 2 * SECOND_MS;
/** Sessions may be deleted elsewhere, so a long wait is checked again. */
const LONGEST_COOLDOWN_MS = MINUTE_MS;
/** A provider's change shows only against sessions from before it, so the set reaches back this many self-runs. */
const SCHEDULED_RUNS_COVERED = 3;

type Call = Pick<Session, 'run_id' | 'span_id' | 'environment'> & { span: Span };

interface Waiting {
  projectId: number;
  agent: string;
  since: number;
  calls: Call[];
}

/** The time between sessions once the set is full. It grows with the set's age, until the set spans a day. */
export function sessionGapMs({
  oldestAgeMs,
  scheduleSeconds,
}: Pick<CaptureState, 'oldestAgeMs' | 'scheduleSeconds'>): number {
  const widest = Math.max(DAY_MS, SCHEDULED_RUNS_COVERED * (scheduleSeconds ?? 0) * SECOND_MS);
  return Math.max(SECOND_MS, Math.min(2 * (oldestAgeMs ?? 0), widest) / SESSIONS_KEPT);
}

/** Capture pauses during such drift: new sessions would hold the changed answers, and the episode would falsely end. */
const hasReplayDrift = ({ driftingSignals }: CaptureState): boolean =>
  DIMENSIONS.some((dimension) => comesFromReplays(dimension) && driftingSignals.includes(dimension.name));

function callsOf({ run_id, versions, spans = [] }: Trace): Call[] {
  const environment = versions.environment ?? DEFAULT_ENVIRONMENT;
  return spans.flatMap((span, index) =>
    span.request == null ? [] : [{ run_id, span_id: storableName(span.span_id ?? `#${index}`), environment, span }],
  );
}

/** Keeps a sample of model calls for replay. `offer` only queues them, so capture never holds up intake. */
@Injectable()
export class SessionCapture implements OnModuleInit {
  private readonly coolingDown = new LRUCache<string, true>({
    max: 2 * LIMITS.agentsPerProject,
    ttl: LONGEST_COOLDOWN_MS,
  });
  private readonly waiting = new Map<string, Waiting>();
  private waitingCalls = 0;
  private pacedUntil = 0;
  private loop!: Loop;

  constructor(
    private readonly loops: Loops,
    private readonly sessions: ReplaySessionRepository,
  ) {}

  onModuleInit(): void {
    this.loop = this.loops.start('capturing sessions', MINUTE_MS, () => this.captureNext());
  }

  offer(projectId: number, received: readonly { trace: Trace }[]): void {
    const before = this.waitingCalls;
    let skippedAgent: string | undefined;
    for (const { trace } of received) {
      if (this.waitingCalls >= MAX_WAITING) break;
      if (trace.agent === skippedAgent || !trace.spans?.some((span) => span.request != null)) continue;
      const key = `${projectId}/${trace.agent}`;
      const entry = this.waiting.get(key) ?? { projectId, agent: trace.agent, since: Date.now(), calls: [] };
      if (this.coolingDown.has(key) || entry.calls.length >= 2 * SESSIONS_KEPT) {
        skippedAgent = trace.agent;
        continue;
      }
      const calls = evenlySpread(callsOf(trace), SESSIONS_KEPT);
      entry.calls.push(...calls);
      this.waiting.set(key, entry);
      this.waitingCalls += calls.length;
    }
    if (this.waitingCalls > before) this.loop.wake();
  }

  private async captureNext(): Promise<boolean> {
    const [next] = this.waiting;
    if (!next) return false;
    const [key, waiting] = next;
    this.waiting.delete(key);
    this.waitingCalls -= waiting.calls.length;
    if (Date.now() - waiting.since > LONGEST_WAIT_MS) return true;
    this.pace(PACE_MS.agent);
    const cooldownMs = await this.capture(waiting);
    if (cooldownMs > 0) this.coolingDown.set(key, true, { ttl: Math.ceil(Math.min(cooldownMs, LONGEST_COOLDOWN_MS)) });
    if (this.pacedUntil > Date.now()) await sleep(this.pacedUntil - Date.now());
    return true;
  }

  private pace(ms: number): void {
    this.pacedUntil = Math.max(this.pacedUntil, Date.now() - PACE_MS.burst) + ms;
  }

  /** Returns how long to ignore the agent's further calls. */
  private async capture({ projectId, agent, calls }: Waiting): Promise<number> {
    const state = await this.sessions.captureState(projectId, agent);
    if (!state || !settingsOf(state).monitor) return PAUSED_COOLDOWN_MS;
    const room = SESSIONS_KEPT - state.sessions;
    if (room <= 0 && hasReplayDrift(state)) return PAUSED_COOLDOWN_MS;
    const gapMs = sessionGapMs(state);
    if (room <= 0 && state.newestAgeMs! < gapMs) return gapMs - state.newestAgeMs!;
    // At random, so that an agent's first call is not the only kind that is ever kept.
    const chosen = room > 0 ? evenlySpread(calls, room) : [calls[Math.floor(Math.random() * calls.length)]!];
    const sessions = chosen.flatMap(({ span, ...place }) => {
      const session = readSession(span, Date.now());
      return session ? [{ ...place, ...session }] : [];
    });
    if (sessions.length === 0) return calls.length < UNUSABLE_CALLS ? 0 : SECOND_MS;
    this.pace(sessions.length * PACE_MS.session);
    await this.sessions.add(state, sessions);
    return sessions.length < room ? 0 : gapMs;
  }
}
