import type { ReplayTarget, Span } from '@agentdrift/contracts';
import { answerText, callAnswer, fromJson, isObject, type JsonObject } from '@agentdrift/traces';
import type Anthropic from '@anthropic-ai/sdk';
import type OpenAI from 'openai';
import { z } from 'zod';
import { lastUserText, type Prepared, SAMPLING_PARAMETERS } from '../requests/prepare.js';
import { type Dialect, dialectOf } from '../requests/dialect.js';
import { CallError } from './call-error.js';
import { anthropicClient, openAiClient } from './clients.js';
import type { EndpointCaller } from './endpoint-caller.js';

/** Anthropic's later versions refuse sampling parameters, so a variant that sets one asks for this version. */
const VERSION_WITH_SAMPLING = '2023-06-01';

export interface Reply extends Pick<Span, 'output' | 'model' | 'input_tokens' | 'output_tokens' | 'cached_tokens'> {
  request: JsonObject;
  cacheWriteTokens: number;
  latencyMs: number;
}

const tokens = z.int().min(0).max(1e9).optional().catch(undefined);
const cacheDetails = z.object({ cached_tokens: tokens, cache_write_tokens: tokens }).optional().catch(undefined);
const usageSchema = z
  .object({
    prompt_tokens: tokens,
    completion_tokens: tokens,
    input_tokens: tokens,
    output_tokens: tokens,
    cache_read_input_tokens: tokens,
    cache_creation_input_tokens: tokens,
    prompt_tokens_details: cacheDetails,
    input_tokens_details: cacheDetails,
  })
  .catch({});

/** Anthropic leaves the cache out of its input count, and OpenAI does not. */
export function readUsage(body: unknown): Omit<Reply, 'output' | 'model' | 'request' | 'latencyMs'> {
  const usage = usageSchema.parse(isObject(body) ? body.usage : undefined);
  const { cache_read_input_tokens: read = 0, cache_creation_input_tokens: written = 0 } = usage;
  const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const input = usage.prompt_tokens ?? usage.input_tokens;
  return {
    input_tokens: usage.prompt_tokens ?? (input === undefined ? undefined : input + read + written),
    output_tokens: usage.completion_tokens ?? usage.output_tokens,
    cached_tokens: details?.cached_tokens ?? read,
    cacheWriteTokens: details?.cache_write_tokens ?? written,
  };
}

/** An agent's own endpoint may answer in a provider's shape, with one field of text, or with anything else. */
function ownAnswer(body: unknown): unknown {
  if (answerText(body) !== undefined || callAnswer(body).tool_calls.length > 0) return body;
  const inner = isObject(body) ? (body.output ?? body.answer ?? body.response ?? body.result ?? body) : body;
  return typeof inner === 'string' ? inner : JSON.stringify(inner);
}

const isWholeResponse = (body: unknown): boolean =>
  isObject(body) && body.error == null && Array.isArray(body.choices ?? body.output ?? body.content);

/** Where a replay's sessions are sent. */
export class Target {
  private hasResponsesApi = true;

  constructor(
    private readonly settings: ReplayTarget,
    private readonly caller: EndpointCaller,
  ) {}

  /** A request keeps its own dialect wherever the target speaks it. */
  dialectFor(request: JsonObject): Dialect {
    const { provider } = this.settings;
    if (provider === 'anthropic') return 'anthropic';
    return provider === 'openai' && this.hasResponsesApi && dialectOf(request) === 'responses' ? 'responses' : 'chat';
  }

  /** `asChat` is for the many compatible servers that have no Responses API. */
  async ask(prepared: Prepared, asChat: () => Prepared): Promise<Reply> {
    try {
      return await this.send(prepared);
    } catch (error) {
      const noSuchPath = error instanceof CallError && [404, 405, 501].includes(error.status ?? 0);
      if (!noSuchPath || prepared.dialect !== 'responses') throw error;
      this.hasResponsesApi = false;
      return this.send(asChat());
    }
  }

  private async send(prepared: Prepared): Promise<Reply> {
    const { body, latencyMs } = await this.caller.call((send) => this.request(prepared, send));
    const own = this.settings.provider === 'http';
    if (!own && !isWholeResponse(body)) throw this.caller.unreadable(JSON.stringify(body) ?? '');
    const model = isObject(body) && typeof body.model === 'string' ? body.model : undefined;
    return { request: prepared.body, output: own ? ownAnswer(body) : body, model, latencyMs, ...readUsage(body) };
  }

  private async request({ dialect, body }: Prepared, send: typeof fetch): Promise<unknown> {
    const { provider, base_url } = this.settings;
    if (provider === 'http') {
      const json = JSON.stringify({ ...body, input: lastUserText(body) });
      const response = await send(base_url!, { headers: { 'content-type': 'application/json' }, body: json });
      const text = await response.text();
      return response.headers.get('content-type')?.includes('json') ? (fromJson(text) ?? text) : text;
    }
    if (provider === 'anthropic') {
      const samples = SAMPLING_PARAMETERS.some((name) => name in body);
      const options = samples ? { headers: { 'anthropic-version': VERSION_WITH_SAMPLING } } : {};
      const client = await anthropicClient(base_url, send);
      const sent = body as unknown as Anthropic.MessageCreateParamsNonStreaming;
      return body.betas ? client.beta.messages.create(sent, options) : client.messages.create(sent, options);
    }
    const client = await openAiClient(base_url, send);
    if (dialect === 'responses') return client.responses.create(body as OpenAI.Responses.ResponseCreateParams);
    return client.chat.completions.create(body as unknown as OpenAI.ChatCompletionCreateParams);
  }
}
