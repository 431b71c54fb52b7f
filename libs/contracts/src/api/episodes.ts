import { z } from 'zod';
import { coincidenceSchema } from '../episode.js';
import { reportSchema } from '../report.js';
import { storedEpisodeSchema, verdictSchema } from '../verdict.js';
import { countParameter, nameSchema, rangeQuerySchema } from './parameters.js';

export const episodeViewSchema = storedEpisodeSchema
  .extend({
    coinciding: z
      .array(coincidenceSchema)
      .describe('Other agents that drifted at the same time, on a shared model or tool'),
  })
  .meta({ id: 'EpisodeView' });
export type EpisodeView = z.infer<typeof episodeViewSchema>;

export const episodesQuerySchema = rangeQuerySchema.extend({
  limit: countParameter(1, 500).default(50),
  offset: countParameter(0, 100_000).default(0),
});
export type EpisodesQuery = z.infer<typeof episodesQuerySchema>;

export const episodeListSchema = z.object({ episodes: z.array(episodeViewSchema).describe('Latest onset first') });
export type EpisodeList = z.infer<typeof episodeListSchema>;

export const episodeDetailSchema = episodeViewSchema.extend({
  report: reportSchema.describe('Its baseline against the runs since its onset'),
});
export type EpisodeDetail = z.infer<typeof episodeDetailSchema>;

export const verdictListSchema = z.object({ verdicts: z.array(verdictSchema).describe('Newest first') });
export type VerdictList = z.infer<typeof verdictListSchema>;

const releaseBudgetSchema = z
  .record(nameSchema.max(100), z.number().min(0).max(1000))
  .describe('How much worse each signal may get: a share of its baseline for an amount, a difference for a rate');
export type ReleaseBudget = z.infer<typeof releaseBudgetSchema>;

export const newReleaseSchema = z.strictObject({
  field: nameSchema.min(1).max(256),
  value: z.union([nameSchema.min(1).max(256), z.number()]).transform(String),
  soak_minutes: z
    .number()
    .min(0)
    .max(10_080)
    .default(60)
    .describe('How long its episode stays open before it is accepted'),
  budget: releaseBudgetSchema
    .default({})
    .describe(
      "By signal: 0.5 allows 50% more, or 50 points of a rate. `all` sets steps, calls, latency, tokens and cost, which by default have the gate's tolerances. Errors, quality and guardrails have 0 unless named",
    ),
});
export type NewRelease = z.infer<typeof newReleaseSchema>;

export const releaseSchema = z
  .object({
    field: z.string(),
    value: z.string(),
    soak_minutes: z.number(),
    budget: releaseBudgetSchema,
    announced_at: z.iso.datetime(),
    expires_at: z.iso.datetime(),
  })
  .meta({ id: 'Release' });
export type ReleaseView = z.infer<typeof releaseSchema>;
export const releaseListSchema = z.object({ releases: z.array(releaseSchema) });
