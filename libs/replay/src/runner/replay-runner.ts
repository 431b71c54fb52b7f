import { hash } from 'node:crypto';
import { type ReplaySettings, SECOND_MS, variantOf } from '@agentdrift/contracts';
import { Database, log, Outbound } from '@agentdrift/platform';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { CallError, Interrupted } from '../calls/call-error.js';
import { type Ending, type LeasedReplay, ReplayLeaseRepository } from '../storage/replay-lease.repository.js';
import { ReplayResultRepository, type UnsentSession } from '../storage/replay-result.repository.js';
import { ReplaySettingsRepository } from '../storage/replay-settings.repository.js';
import { ReplaySpendingRepository } from '../storage/replay-spending.repository.js';
import { Budget } from './budget.js';
import { Finisher } from './finisher.js';
import { resultOf, SessionSender } from './session-sender.js';

const RENEW_MS = SECOND_MS;
const MAX_TAKEOVERS = 5;

const failure = (reason: string): CallError => new CallError(reason, { impact: 'failed' });

/** One worker's attempt at one replay, from its claim until it ends or is interrupted. */
class Attempt {
  readonly halting = new AbortController();
  readonly aborting = new AbortController();
  /** The first thing that cut it short. */
  cause: unknown;

  constructor(readonly replay: LeasedReplay) {}

  halt(cause: unknown): void {
    this.cause ??= cause;
    this.halting.abort();
  }

  abort(): void {
    this.halt(new Interrupted());
    this.aborting.abort();
  }
}

/** Works through a replay's unanswered sessions, saving each result as it comes. */
@Injectable()
export class ReplayRunner implements OnModuleDestroy {
  private readonly attempts = new Set<Attempt>();
  private stopping = false;

  constructor(
    private readonly database: Database,
    private readonly outbound: Outbound,
    private readonly leases: ReplayLeaseRepository,
    private readonly settings: ReplaySettingsRepository,
    private readonly results: ReplayResultRepository,
    private readonly spending: ReplaySpendingRepository,
    private readonly finisher: Finisher,
  ) {}

  /** After an unexpected error the lease runs out, and another worker takes over. */
  async run(id: string): Promise<void> {
    const replay = this.stopping ? undefined : await this.leases.claim(id);
    if (!replay) return;
    const attempt = new Attempt(replay);
    this.attempts.add(attempt);
    if (this.stopping) attempt.abort();
    const renewing = setInterval(() => void this.renew(attempt), RENEW_MS);
    try {
      await this.sendAll(attempt).catch((error: unknown) => attempt.halt(error));
      const ending = endingAfter(attempt.cause);
      if (ending) await this.finisher.finish(replay, ending);
      await this.leases.release(replay);
    } finally {
      clearInterval(renewing);
      this.attempts.delete(attempt);
    }
  }

  onModuleDestroy(): void {
    this.stopping = true;
    for (const attempt of this.attempts) attempt.abort();
  }

  private async renew(attempt: Attempt): Promise<void> {
    try {
      const status = await this.leases.renew(attempt.replay);
      if (status === 'paused' || status === 'pending') attempt.halt(new Interrupted());
      else if (status !== 'running') attempt.abort();
    } catch (error) {
      log.warn({ reason: (error as Error).message }, "a replay's lease could not be renewed");
    }
  }

  private async sendAll(attempt: Attempt): Promise<void> {
    const { replay } = attempt;
    const settings = await this.settings.read({ id: replay.target_id, project_id: replay.project_id });
    const unsent = await this.results.unsent(replay);
    const sender = await this.senderFor(attempt, settings);
    const unpriced = unsent
      .map(({ model }) => sender.pricing.modelFor(model))
      .find((model) => !sender.pricing.hasPrice(model));
    if (unpriced !== undefined && settings.token_limit === null) {
      const where = replay.variant === null ? 'replay.target.price' : "the variant's price";
      throw failure(`The model "${unpriced}" has no known price. Set ${where}, or replay.token_limit`);
    }
    const budget = new Budget(this.spending, replay, settings);
    const work = async (): Promise<void> => {
      while (attempt.cause === undefined && unsent.length > 0)
        await this.sendOne(attempt, sender, budget, unsent.shift()!);
    };
    await Promise.all(
      Array.from({ length: settings.concurrency }, () => work().catch((error: unknown) => attempt.halt(error))),
    );
  }

  private async senderFor({ replay, halting, aborting }: Attempt, settings: ReplaySettings): Promise<SessionSender> {
    const { target, embeddings, enabled } = settings;
    const variant = replay.variant === null ? undefined : variantOf(settings, replay.variant);
    if (replay.takeovers > MAX_TAKEOVERS) throw failure(`Its worker was lost ${replay.takeovers} times`);
    if (!enabled || !target) throw failure('Replay is off, or replay.target is not set');
    if (replay.variant !== null && !variant) throw failure(`The variant "${replay.variant}" has been removed`);
    const { model, system_prompt, parameters } = variant ?? {};
    const subject = [
      replay.id,
      target.provider,
      target.base_url,
      target.model,
      embeddings?.model,
      model,
      system_prompt,
      parameters,
    ];
    if (!(await this.leases.confirmTarget(replay, hash('sha256', JSON.stringify(subject)))))
      throw failure('The target, the variant or the embeddings model was changed partway through');
    return new SessionSender(this.outbound, settings, variant, { halt: halting.signal, abort: aborting.signal });
  }

  private async sendOne(attempt: Attempt, sender: SessionSender, budget: Budget, unsent: UnsentSession): Promise<void> {
    const { replay } = attempt;
    const text = await this.results.open(replay, unsent);
    if (!text) return;
    const session = { ...unsent, ...text };
    try {
      const { worstCase, send } = sender.plan(session);
      await budget.within(worstCase, async (reservation) => {
        const { used, result, callError } = await send();
        if (callError && !costsOneSession(callError)) attempt.halt(callError);
        await this.database.transaction(async (tx) => {
          await this.spending.settle(tx, replay, reservation, used);
          if (result) await this.results.save(tx, replay, session, result);
        });
      });
    } catch (error) {
      if (!costsOneSession(error)) throw error;
      await this.results.save(this.database.manager, replay, session, resultOf(session, undefined, error, 0));
    }
  }
}

const costsOneSession = (error: unknown): error is CallError & { impact: 'session' } =>
  error instanceof CallError && error.impact === 'session';

/** Undefined for a replay that has not ended. */
function endingAfter(cause: unknown): Ending | undefined {
  if (cause === undefined) return { status: 'completed', reason: null };
  if (cause instanceof Interrupted) return undefined;
  if (cause instanceof CallError)
    return { status: cause.impact === 'stopped' ? 'stopped' : 'failed', reason: cause.message };
  throw cause;
}
