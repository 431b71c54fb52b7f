import { quote } from '../encode.js';

/** What is known about a model call. Anything left out stays unknown. */
export interface Usage {
  model?: string;
  provider?: string;
  /** Cached tokens included. */
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  /** Default: the server prices the tokens. */
  costUsd?: number;
  finishReason?: string;
  refused?: boolean;
  safetyFlagged?: boolean;
  schemaValid?: boolean;
}

/** The `usage` of either OpenAI API or of Anthropic's. */
export interface ProviderUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  input_tokens?: number | null;
  output_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number };
  input_tokens_details?: { cached_tokens?: number };
  cache_read_input_tokens?: number | null;
  cache_creation_input_tokens?: number | null;
}

const isAmount = (value: unknown): value is number => typeof value === 'number' && value >= 0 && value <= 1e12;

export function readTokens(usage: ProviderUsage | undefined): Usage {
  const input = usage?.prompt_tokens ?? usage?.input_tokens;
  const cacheRead = usage?.cache_read_input_tokens ?? undefined;
  return {
    inputTokens: isAmount(input) ? input + (cacheRead ?? 0) + (usage?.cache_creation_input_tokens ?? 0) : undefined,
    outputTokens: usage?.completion_tokens ?? usage?.output_tokens,
    cachedTokens: (usage?.prompt_tokens_details ?? usage?.input_tokens_details)?.cached_tokens ?? cacheRead,
  };
}

/** Merges two usages. Each field that `over` has replaces that of `base`. */
export function overlay(base: Usage, over: Usage | undefined): Usage {
  if (!over) return base;
  return {
    model: over.model ?? base.model,
    provider: over.provider ?? base.provider,
    inputTokens: over.inputTokens ?? base.inputTokens,
    outputTokens: over.outputTokens ?? base.outputTokens,
    cachedTokens: over.cachedTokens ?? base.cachedTokens,
    costUsd: over.costUsd ?? base.costUsd,
    finishReason: over.finishReason ?? base.finishReason,
    refused: over.refused ?? base.refused,
    safetyFlagged: over.safetyFlagged ?? base.safetyFlagged,
    schemaValid: over.schemaValid ?? base.schemaValid,
  };
}

export function addUsage(total: Usage | undefined, added: Usage): Usage {
  const sum = overlay(readTokens(added as ProviderUsage), added);
  if (!total) return sum;
  for (const key of ['inputTokens', 'outputTokens', 'cachedTokens', 'costUsd'] as const) {
    sum[key] = isAmount(sum[key]) ? sum[key] + (total[key] ?? 0) : undefined;
  }
  return overlay(total, sum);
}

const amount = (opening: string, value: unknown): string => (isAmount(value) ? opening + value : '');
const label = (opening: string, value: unknown): string => (typeof value === 'string' ? opening + quote(value) : '');
const flag = (opening: string, value: unknown): string => (typeof value === 'boolean' ? opening + value : '');

/** A value of the wrong kind is left out, because the server would refuse the whole run for it. */
export const usageMembers = (usage: Usage): string =>
  label(',"model":', usage.model) +
  label(',"provider":', usage.provider) +
  amount(',"input_tokens":', usage.inputTokens) +
  amount(',"output_tokens":', usage.outputTokens) +
  amount(',"cached_tokens":', usage.cachedTokens) +
  amount(',"cost_usd":', usage.costUsd) +
  label(',"finish_reason":', usage.finishReason) +
  flag(',"refused":', usage.refused) +
  flag(',"safety_flagged":', usage.safetyFlagged) +
  flag(',"schema_valid":', usage.schemaValid);
