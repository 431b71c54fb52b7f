import { z } from 'zod';
import { DRIFT_STATUSES, UNITS } from '../finding.js';
import { gateSchema } from '../gate.js';
import { dimensionVerdictSchema } from '../report.js';
import { windowSchema } from '../verdict.js';
import { nameSchema, rangeQuerySchema, timeParameter } from './parameters.js';

export const pinRequestSchema = z
  .strictObject({
    from: timeParameter.optional().describe('Default: 24 hours before `to`'),
    to: timeParameter.optional().describe('Default: now'),
    environment: nameSchema.optional().describe('Default: each one that has runs in the range'),
  })
  .default({});
export type PinRequest = z.infer<typeof pinRequestSchema>;

export const pinSchema = windowSchema
  .extend({ environment: z.string(), runs: z.number().int(), pinned_at: z.iso.datetime(), pinned_by: z.string() })
  .meta({ id: 'Pin' });
export type PinView = z.infer<typeof pinSchema>;

export const pinListSchema = z.object({ pins: z.array(pinSchema) });
export type PinList = z.infer<typeof pinListSchema>;

export const dimensionsSchema = z.object({
  environment: z.string().nullable(),
  status: z.enum(DRIFT_STATUSES).describe('The worst of the dimensions that could be judged'),
  window: windowSchema,
  pin: pinSchema.nullable(),
  dimensions: z.array(dimensionVerdictSchema),
});
export type Dimensions = z.infer<typeof dimensionsSchema>;

export const seriesQuerySchema = rangeQuerySchema.extend({
  field: nameSchema.optional().describe('With `value`: only the runs that have this version'),
  value: nameSchema.optional(),
});
export type SeriesQuery = z.infer<typeof seriesQuerySchema>;

const band = z.object({ low: z.number(), high: z.number() }).nullable();

export const seriesSchema = z
  .object({
    environment: z.string().nullable(),
    window: windowSchema,
    step_seconds: z.number().describe('Five minutes, an hour or a day, by the length and age of the range'),
    times: z.array(z.iso.datetime()).describe('The start of each step that has anything in it'),
    runs: z.array(z.number().int()),
    pin: pinSchema.nullable(),
    signals: z.array(
      z.object({
        signal: z.string(),
        label: z.string(),
        unit: z.enum(UNITS),
        values: z.array(z.number().nullable()).describe('The mean in each step; null where nothing recorded it'),
        dimension: dimensionVerdictSchema
          .nullable()
          .describe('For the nine dimensions: the whole range against the pin'),
        baseline: z.number().nullable().describe("The pin's mean"),
        warn_band: band.describe('Outside this a dimension is `warn`'),
        drift_band: band,
      }),
    ),
  })
  .meta({ id: 'Series' });
export type Series = z.infer<typeof seriesSchema>;

export const gateQuerySchema = z.object({
  field: nameSchema.min(1),
  a: nameSchema.describe('The current version'),
  b: nameSchema.describe('The candidate'),
  environment: nameSchema.optional().describe('Default: production, or the only one'),
  since: nameSchema.optional().describe('A time, or a length such as 30m, 24h or 7d'),
});
export type GateQuery = z.infer<typeof gateQuerySchema>;

export const gateResultSchema = gateSchema
  .extend({
    period: windowSchema.nullable().describe('Set when the versions ran side by side, and only that period was judged'),
    markdown: z.string(),
  })
  .meta({ id: 'GateResult' });
export type GateResult = z.infer<typeof gateResultSchema>;

export const flaggerHookSchema = z.object({
  metadata: gateQuerySchema.extend({
    api_key: z.string().describe('Flagger cannot send headers'),
    agent: nameSchema,
    inconclusive: z
      .enum(['hold', 'continue'])
      .default('hold')
      .describe('`hold` refuses until there is a pass; `continue` refuses only a fail'),
  }),
});
export type FlaggerHook = z.infer<typeof flaggerHookSchema>;
