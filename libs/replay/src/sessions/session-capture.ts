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
import { ReplaySessionRepository, type SessionStock } from './replay-session.repository.js';

/** Past this many calls waiting to be looked at, newer ones are passed over. */
const MOST_WAITING = 2000;
const LONGEST_WAIT_MS = 10 * SECOND_MS;
/** After a burst, a process takes at most 20 turns or 100 sessions a second, however many agents are due. */
const PACE_MS = { burst: MINUTE_MS, turn: 50, session: 10 };
const FRUITLESS_CALLS = 10;
const PAUSED_REST_MS = 2 * SECOND_MS;
/** Sessions may be deleted elsewhere, so a long wait is checked again. */
const LONGEST_REST_MS = MINUTE_MS;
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
}: Pick<SessionStock, 'oldestAgeMs' | 'scheduleSeconds'>): number {
  const widest = Math.max(DAY_MS, SCHEDULED_RUNS_COVERED * (scheduleSeconds ?? 0) * SECOND_MS);
  return Math.max(SECOND_MS, Math.min(2 * (oldestAgeMs ?? 0), widest) / SESSIONS_KEPT);
}

/** Newer sessions would hold the changed model's answers, and the episode would end with nothing mended. */
const selfRunStrays = ({ driftingSignals }: SessionStock): boolean =>
  DIMENSIONS.some((dimension) => comesFromReplays(dimension) && driftingSignals.includes(dimension.name));

function callsOf({ run_id, versions, spans = [] }: Trace): Call[] {
  const environment = versions.environment ?? DEFAULT_ENVIRONMENT;
  return spans.flatMap((span, index) =>
    span.request == null ? [] : [{ run_id, span_id: storableName(span.span_id ?? `#${index}`), environment, span }],
  );
}

/** Keeps a sample of model calls for replay. The pipeline only hands them over: reading and storing happen apart. */
@Injectable()
export class SessionCapture implements OnModuleInit {
  private readonly resting = new LRUCache<string, true>({ max: 2 * LIMITS.agentsPerProject, ttl: LONGEST_REST_MS });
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
    let restingAgent: string | undefined;
    for (const { trace } of received) {
      if (this.waitingCalls >= MOST_WAITING) break;
      if (trace.agent === restingAgent || !trace.spans?.some((span) => span.request != null)) continue;
      const key = `${projectId}/${trace.agent}`;
      const entry = this.waiting.get(key) ?? { projectId, agent: trace.agent, since: Date.now(), calls: [] };
      if (this.resting.has(key) || entry.calls.length >= 2 * SESSIONS_KEPT) {
        restingAgent = trace.agent;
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
    this.spend(PACE_MS.turn);
    const restMs = await this.capture(waiting);
    if (restMs > 0) this.resting.set(key, true, { ttl: Math.ceil(Math.min(restMs, LONGEST_REST_MS)) });
    if (this.pacedUntil > Date.now()) await sleep(this.pacedUntil - Date.now());
    return true;
  }

  private spend(ms: number): void {
    this.pacedUntil = Math.max(this.pacedUntil, Date.now() - PACE_MS.burst) + ms;
  }

  /** Gives how long the agent needs no more calls. */
  private async capture({ projectId, agent, calls }: Waiting): Promise<number> {
    const stock = await this.sessions.stock(projectId, agent);
    if (!stock || !settingsOf(stock).monitor) return PAUSED_REST_MS;
    const room = SESSIONS_KEPT - stock.sessions;
    if (room <= 0 && selfRunStrays(stock)) return PAUSED_REST_MS;
    const gapMs = sessionGapMs(stock);
    if (room <= 0 && stock.newestAgeMs! < gapMs) return gapMs - stock.newestAgeMs!;
    // At random, so that an agent's first call is not the only kind that is ever kept.
    const chosen = room > 0 ? evenlySpread(calls, room) : [calls[Math.floor(Math.random() * calls.length)]!];
    const sessions = chosen.flatMap(({ span, ...place }) => {
      const session = readSession(span, Date.now());
      return session ? [{ ...place, ...session }] : [];
    });
    if (sessions.length === 0) return calls.length < FRUITLESS_CALLS ? 0 : SECOND_MS;
    this.spend(sessions.length * PACE_MS.session);
    await this.sessions.add(stock, sessions);
    return sessions.length < room ? 0 : gapMs;
  }
}
