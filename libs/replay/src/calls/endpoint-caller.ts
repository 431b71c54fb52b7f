import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS, SECOND_MS } from '@agentdrift/contracts';
import { type Backoff, backoffMs, type Outbound, OutboundRefused } from '@agentdrift/platform';
import { CallError, Interrupted } from './call-error.js';
import { askedWaitMs } from './rate-limits.js';

const DETAIL_CHARS = 2000;
const TRIES = 3;
const TRIES_WHEN_RATE_LIMITED = 8;
const LONGEST_WAIT_MS = 5 * MINUTE_MS;

/** Providers' clients add headers from environment variables, which must not go to an address that a user chose. */
const SENT_HEADERS = ['accept', 'content-type', 'user-agent', 'anthropic-version', 'anthropic-beta'];
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT|SSL|TLS/;
const OUT_OF_CREDIT = /insufficient_quota|enforced_spend_limit_reached/;

const ADVICE = new Map([
  [401, 'check its api_key'],
  [402, 'the account is out of credit'],
  [403, 'check its api_key'],
  [404, 'check its base_url and model'],
  [405, 'check its base_url'],
]);

export interface StopSignals {
  /** No more calls are to be begun. */
  halt: AbortSignal;
  /** Those in flight are to be given up too. */
  abort: AbortSignal;
}

export interface CallerSettings extends StopSignals {
  /** Begins a sentence, as in "The target". */
  name: string;
  apiKey: string | null;
  keyHeader: 'authorization' | 'x-api-key';
  timeoutMs: number;
  maxResponseBytes: number;
}

interface Answered {
  response: Response;
  text: string;
  latencyMs: number;
}

const BACKOFF: Backoff = { firstMs: 500, longestMs: 30 * SECOND_MS, jitter: true };

/** One replay's calls to one endpoint. They share its rate limit: when one is told to wait, all of them do. */
export class EndpointCaller {
  private readonly fetch: typeof fetch;
  private pausedUntil = 0;

  constructor(
    outbound: Outbound,
    private readonly settings: CallerSettings,
  ) {
    this.fetch = outbound.fetcher(settings);
  }

  /** `request` makes one call with the `fetch` that it is given. The latency is that of the try that was answered. */
  async call<Body>(request: (send: typeof fetch) => Promise<Body>): Promise<{ body: Body; latencyMs: number }> {
    let exchange: Promise<Answered> | undefined;
    const send: typeof fetch = async (url, init) => {
      const { response, text } = await (exchange = this.sendWithRetries(url, init));
      return new Response(text, { headers: { 'content-type': response.headers.get('content-type') ?? '' } });
    };
    try {
      return { body: await request(send), latencyMs: (await exchange!).latencyMs };
    } catch (error) {
      // A provider's client wraps what its `fetch` throws. Awaiting the exchange rethrows the original error.
      if (exchange) throw this.unreadable((await exchange).text);
      throw new CallError('The request could not be made', { detail: (error as Error).message });
    }
  }

  unreadable(text: string): CallError {
    return new CallError(`${this.settings.name} gave no answer that could be read`, {
      detail: this.quoted(text),
      mayCost: true,
    });
  }

  private async sendWithRetries(...[url, init]: Parameters<typeof fetch>): Promise<Answered> {
    for (let tries = 1; ; tries++) {
      await this.waitOutPause();
      const outcome = await this.exchange(url, init);
      if (outcome instanceof CallError) {
        if (tries >= TRIES) throw outcome;
        this.pauseFor(backoffMs(tries - 1, BACKOFF));
        continue;
      }
      const askedMs = askedWaitMs(outcome.response.headers, Date.now());
      this.pauseFor(askedMs ?? 0);
      if (outcome.response.ok) return outcome;
      const error = this.refusal(outcome);
      if (error.impact === 'failed' || tries >= triesFor(outcome.response)) throw error;
      this.pauseFor(askedMs ?? backoffMs(tries - 1, BACKOFF));
    }
  }

  private pauseFor(ms: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + ms);
  }

  private async waitOutPause(): Promise<void> {
    const { name, halt } = this.settings;
    for (let ms; (ms = this.pausedUntil - Date.now()) > 0;) {
      if (ms > LONGEST_WAIT_MS) {
        const reason = `${name}'s rate limit asks for a wait of ${Math.round(ms / MINUTE_MS)} minutes`;
        throw new CallError(reason, { impact: 'stopped' });
      }
      await sleep(ms, undefined, { signal: halt }).catch(() => Promise.reject(new Interrupted()));
    }
    if (halt.aborted) throw new Interrupted();
  }

  /** If the call never reached the endpoint, its error is returned rather than thrown, since it is safe to retry. */
  private async exchange(...[url, init]: Parameters<typeof fetch>): Promise<Answered | CallError> {
    const { name, apiKey, keyHeader, timeoutMs, abort } = this.settings;
    const headers = new Headers([...new Headers(init?.headers)].filter(([header]) => SENT_HEADERS.includes(header)));
    if (apiKey !== null) headers.set(keyHeader, keyHeader === 'authorization' ? `Bearer ${apiKey}` : apiKey);
    const began = performance.now();
    let response: Response | undefined;
    try {
      response = await this.fetch(url, { method: 'POST', headers, body: init?.body, signal: abort });
      return { response, text: await response.text(), latencyMs: performance.now() - began };
    } catch (thrown) {
      const error = thrown as Error & { cause?: { code?: string } };
      if (abort.aborted) throw new Interrupted(true);
      if (error instanceof OutboundRefused)
        throw new CallError(`${name}: ${error.message}`, response ? { mayCost: true } : { impact: 'failed' });
      if (error.name === 'TimeoutError')
        throw new CallError(`${name} did not answer within ${timeoutMs / SECOND_MS} s`, { mayCost: true });
      const code = error.cause?.code ?? error.name;
      if (NEVER_CONNECTED.test(code)) return new CallError(`${name} cannot be reached (${code})`, { impact: 'failed' });
      throw new CallError(`${name} broke off the call (${code})`, { mayCost: true });
    }
  }

  private refusal({ response: { status }, text }: Answered): CallError {
    const advice =
      status < 400
        ? 'redirects are not followed, so give the new base_url'
        : ADVICE.get(status === 429 && OUT_OF_CREDIT.test(text) ? 402 : status);
    const impact = advice ? 'failed' : status === 429 ? 'stopped' : 'session';
    const note = advice ?? (status === 429 ? 'its rate limit did not lift' : undefined);
    const message = `${this.settings.name} answered ${status}${note ? `: ${note}` : ''}`;
    return new CallError(message, { impact, status, detail: this.quoted(text) });
  }

  /** Some providers repeat the key that they refuse. */
  private quoted(text: string): string {
    const { apiKey } = this.settings;
    return (apiKey === null ? text : text.replaceAll(apiKey, '[api_key]')).slice(0, DETAIL_CHARS);
  }
}

function triesFor({ status, headers }: Response): number {
  if (headers.get('x-should-retry') === 'false') return 1;
  if (status === 429) return TRIES_WHEN_RATE_LIMITED;
  return status >= 500 || status === 408 || status === 409 ? TRIES : 1;
}
