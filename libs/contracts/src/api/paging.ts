import { z } from 'zod';

export const PAGING_CODES = [
  'monitoring_off',
  'no_runs',
  'learning',
  'history_only',
  'stopped',
  'sampled',
  'quiet_environment',
  'silenced',
  'no_integration',
  'no_route',
  'integration_disabled',
  'integration_failing',
  'pipeline_behind',
  'missing_signals',
  'reused_ids',
  'environment_limit',
  'name_limit',
  'names_folded',
  'dead_letters',
  'clock_offset',
  'release_announced',
  'grouped',
  'reminders_used_up',
] as const;

/** From the most to the least serious. */
export const PAGING_EFFECTS = ['blocks', 'limits', 'none'] as const;

const pagingReasonSchema = z.object({
  code: z.enum(PAGING_CODES),
  effect: z
    .enum(PAGING_EFFECTS)
    .describe('Whether it stops every page, stops or delays some, or is only worth knowing'),
  summary: z.string(),
});
export type PagingReason = z.infer<typeof pagingReasonSchema>;

export const pagingSchema = z
  .object({
    answer: z.enum(['yes', 'partly', 'no']).describe('`no` if any reason blocks; else `partly` if any limits'),
    summary: z.string().describe('The answer in words'),
    environment: z.string().describe('The one that the answer is about'),
    integrations: z.array(z.string()).describe('The working ones that its alerts are routed to, at any severity'),
    reasons: z.array(pagingReasonSchema).describe('Most serious first'),
  })
  .describe('Whether a drift that began now would page anybody, and if not, why not')
  .meta({ id: 'Paging' });
export type Paging = z.infer<typeof pagingSchema>;
