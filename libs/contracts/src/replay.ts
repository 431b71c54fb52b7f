import { z } from 'zod';
import { nameSchema } from './api/parameters.js';

export const SESSIONS_KEPT = 200;
export const REPLAYS_KEPT = 50;
export const VARIANTS_KEPT = 20;
/** A replayed answer passes if it is within this cosine distance of the recorded one. */
export const PASSING_DISTANCE = 0.2;
export const FAILURES_TO_SUSPEND = 3;

export const REPLAY_PROVIDERS = ['openai', 'anthropic', 'http'] as const;
export type ReplayProvider = (typeof REPLAY_PROVIDERS)[number];

export const ACTIVE_REPLAY_STATUSES = ['pending', 'running', 'paused'] as const;
export const REPLAY_STATUSES = [...ACTIVE_REPLAY_STATUSES, 'completed', 'failed', 'cancelled', 'stopped'] as const;
export type ReplayStatus = (typeof REPLAY_STATUSES)[number];

export const isActiveReplay = (status: ReplayStatus): boolean =>
  (ACTIVE_REPLAY_STATUSES as readonly string[]).includes(status);

const usd = z.number().min(0).max(1e6);
const model = nameSchema.trim().min(1).max(256);

const baseUrl = z
  .url({ protocol: /^https?$/, error: 'expected a URL such as https://api.openai.com/v1' })
  .max(2000)
  .refine((text) => !/^[^/]*\/\/[^/]*@/.test(text), 'may not hold a password; use api_key');

const apiKey = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4096}$/, 'expected letters, digits and punctuation, with no spaces')
  .describe('Write-only. It has to be given again when the address changes');

export const priceSchema = z
  .strictObject({ input: usd, output: usd.default(0) })
  .describe('US dollars for a million tokens, in place of the built-in table');
export type Price = z.infer<typeof priceSchema>;

export const replayTargetSchema = z.strictObject({
  provider: z.enum(REPLAY_PROVIDERS).default('openai').describe('`openai` is any OpenAI-compatible endpoint'),
  base_url: baseUrl.nullable().default(null).describe("Null is the provider's own; `http` needs one"),
  model: model.nullable().default(null).describe("Null is each session's own"),
  api_key: apiKey.nullable().default(null),
  price: priceSchema.nullable().default(null),
});
export type ReplayTarget = z.infer<typeof replayTargetSchema>;

export const embeddingsSchema = z.strictObject({
  base_url: baseUrl.nullable().default(null).describe("Any OpenAI-compatible endpoint; null is OpenAI's own"),
  model: model.default('text-embedding-3-small'),
  api_key: apiKey.nullable().default(null),
  price: priceSchema.nullable().default(null),
});
export type EmbeddingsSettings = z.infer<typeof embeddingsSchema>;

/** A variant may not set these: they would change the prompt or its cost without the replay's limits noticing. */
const FIXED_PARAMETERS = [
  'model',
  'messages',
  'input',
  'system',
  'instructions',
  'stream',
  'background',
  'n',
  'service_tier',
  'speed',
];
export const OUTPUT_CAP_PARAMETERS = ['max_completion_tokens', 'max_output_tokens', 'max_tokens'] as const;

const parameters = z.record(z.string(), z.unknown()).superRefine((given, context) => {
  const refuse = (name: string, message: string): void => context.addIssue({ code: 'custom', path: [name], message });
  for (const name of FIXED_PARAMETERS) if (name in given) refuse(name, 'cannot be set as a parameter');
  for (const name of OUTPUT_CAP_PARAMETERS) {
    if (!z.int().min(1).nullish().safeParse(given[name]).success) refuse(name, 'expected a whole number above 0');
  }
});

export const variantSchema = z.strictObject({
  model: model.nullable().default(null),
  system_prompt: z.string().max(200_000).nullable().default(null).describe('Replaces the recorded one'),
  parameters: parameters
    .nullable()
    .default(null)
    .describe("Laid over the request, under the target's own names; null removes one"),
  price: priceSchema.nullable().default(null),
});
export type Variant = z.infer<typeof variantSchema>;

export const variantNameSchema = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_. -]{0,63}$/u, 'expected up to 64 letters, digits, dots, hyphens or underscores');

export const replayLimitsSchema = z.strictObject({
  enabled: z.boolean().default(false).describe("While off, nothing is sent to this agent's target"),
  schedule_seconds: z.int().min(300).max(31_536_000).nullable().default(null).describe('Time between self-runs'),
  max_sessions: z.int().min(1).max(SESSIONS_KEPT).default(50),
  cost_ceiling_usd: usd.default(5).describe('For one run'),
  daily_limit_usd: usd.default(25).describe("For all calls to this agent's target in one UTC day"),
  token_limit: z.int().min(1).max(1e12).nullable().default(null).describe('For one run; needed if there is no price'),
  timeout_seconds: z.number().min(0.1).max(600).default(30).describe('For one call'),
  concurrency: z.int().min(1).max(16).default(4).describe('Calls in flight'),
});

export const replaySettingsSchema = z.object({
  ...replayLimitsSchema.shape,
  target: replayTargetSchema.nullable().default(null),
  embeddings: embeddingsSchema.nullable().default(null),
  variants: z.record(variantNameSchema, variantSchema).default({}),
});
export type ReplaySettings = z.infer<typeof replaySettingsSchema>;

export const variantOf = ({ variants }: ReplaySettings, name: string): Variant | undefined =>
  Object.hasOwn(variants, name) ? variants[name] : undefined;
