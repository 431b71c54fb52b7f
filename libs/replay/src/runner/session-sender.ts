import { isoTime, LIMITS, type ReplaySettings, SECOND_MS, type Variant } from '@agentdrift/contracts';
import type { Outbound } from '@agentdrift/platform';
import { callAnswer, measureCall } from '@agentdrift/traces';
import { CallError, Interrupted } from '../calls/call-error.js';
import { Embeddings } from '../calls/embeddings.js';
import { EndpointCaller, type StopSignals } from '../calls/endpoint-caller.js';
import { type Reply, Target } from '../calls/target.js';
import type { Dialect } from '../requests/dialect.js';
import { lastMessageText, prepare, type Prepared } from '../requests/prepare.js';
import type { SessionText } from '../sessions/replay-session.repository.js';
import type { SessionResult, UnsentSession } from '../storage/replay-result.repository.js';
import type { Charge } from '../storage/replay-spending.repository.js';
import { answerAsText, pairOf, type Side } from './pairs.js';
import { Pricing } from './pricing.js';

export type OpenSession = UnsentSession & SessionText;

export interface Sent {
  used: Charge;
  /** Undefined leaves the session to be done. */
  result?: SessionResult;
  callError?: CallError | Interrupted;
}

const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_VECTOR_BYTES = 8 * 1024 * 1024;

const FREE: Charge = { usd: 0, tokens: 0 };

export function resultOf(
  session: OpenSession,
  replayed: Side | undefined,
  outcome: number | CallError | null,
  costUsd: number | null,
): SessionResult {
  const error = outcome instanceof CallError ? outcome : undefined;
  return {
    pair: pairOf(session, replayed, typeof outcome === 'number' ? outcome : null, error?.message ?? null),
    text: {
      prompt: lastMessageText(session.request).slice(0, LIMITS.textChars).toWellFormed(),
      recorded: session.answer,
      replayed: replayed?.answer ?? null,
      error_detail: error?.detail ?? null,
    },
    costUsd,
  };
}

/** Sends one replay's sessions to its target, and measures the answers. */
export class SessionSender {
  readonly pricing: Pricing;
  private readonly target: Target;
  private readonly embeddings: Embeddings | null;

  constructor(
    outbound: Outbound,
    settings: ReplaySettings,
    private readonly variant: Variant | undefined,
    { halt, abort }: StopSignals,
  ) {
    const { target, embeddings } = settings;
    const shared = {
      halt,
      abort,
      timeoutMs: settings.timeout_seconds * SECOND_MS,
      keyHeader: 'authorization',
    } as const;
    const keyHeader = target!.provider === 'anthropic' ? 'x-api-key' : 'authorization';
    this.pricing = new Pricing(settings, variant);
    this.target = new Target(
      target!,
      new EndpointCaller(outbound, {
        ...shared,
        name: 'The target',
        apiKey: target!.api_key,
        keyHeader,
        maxResponseBytes: MAX_ANSWER_BYTES,
      }),
    );
    // An answer that has been paid for is measured even during a pause.
    const measuring = {
      ...shared,
      halt: abort,
      name: 'The embeddings endpoint',
      apiKey: embeddings?.api_key ?? null,
      maxResponseBytes: MAX_VECTOR_BYTES,
    };
    this.embeddings = embeddings && new Embeddings(embeddings, new EndpointCaller(outbound, measuring));
  }

  /** The most that the session could cost, and the call itself. Throws if it cannot be put to this target. */
  plan(session: OpenSession): { worstCase: Charge; send: () => Promise<Sent> } {
    const model = this.pricing.modelFor(session.model);
    const recorded = { ...session, outputTokens: session.measures.output_tokens };
    const as = (dialect: Dialect): Prepared => prepare(recorded, dialect, model, this.variant);
    const prepared = as(this.target.dialectFor(session.request));
    const worstCase = this.pricing.worstCase(
      model,
      prepared,
      session.measures.input_tokens,
      answerAsText(session.answer),
    );
    const send = (): Promise<Sent> =>
      this.target
        .ask(prepared, () => as('chat'))
        .then(
          (reply) => this.measure(session, model, reply, worstCase),
          (error: unknown) => {
            const callError = asCallError(error);
            const result = keepsResult(callError) ? resultOf(session, undefined, callError, 0) : undefined;
            return { used: callError.mayCost ? worstCase : FREE, result, callError };
          },
        );
    return { worstCase, send };
  }

  private async measure(session: OpenSession, model: string, reply: Reply, worstCase: Charge): Promise<Sent> {
    const { latencyMs, cacheWriteTokens: _, ...call } = reply;
    const now = Date.now();
    const cost = this.pricing.costOf(model, reply) ?? null;
    const times = { started_at: isoTime(now - Math.round(latencyMs)), ended_at: isoTime(now) };
    const measures = measureCall({ type: 'llm', name: 'replay', status: 'success', ...call, ...times }, now);
    const replayed = { answer: callAnswer(reply.output), measures: { ...measures, cost_usd: cost } };
    const charge = this.pricing.chargeFor(model, reply);
    try {
      const meaning = await this.embeddings?.distance(answerAsText(session.answer), answerAsText(replayed.answer));
      const usd = this.pricing.embedding(meaning?.tokens ?? 0);
      const result = resultOf(session, replayed, meaning?.distance ?? null, cost === null ? null : cost + usd);
      return { used: charge ? { ...charge, usd: charge.usd + usd } : worstCase, result };
    } catch (error) {
      const callError = asCallError(error);
      const result = callError instanceof CallError ? resultOf(session, replayed, callError, cost) : undefined;
      return { used: charge && !callError.mayCost ? charge : worstCase, result, callError };
    }
  }
}

function asCallError(error: unknown): CallError | Interrupted {
  if (error instanceof CallError || error instanceof Interrupted) return error;
  throw error;
}

/** A session that a limit kept from being answered is not an error. */
const keepsResult = (callError: CallError | Interrupted): callError is CallError =>
  callError instanceof CallError && callError.impact !== 'stopped';
