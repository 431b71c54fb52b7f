import { z } from 'zod';

export const reusedIdsSchema = z
  .object({
    runs: z.number().int(),
    first_at: z.iso.datetime(),
    last_at: z.iso.datetime(),
  })
  .describe('Runs that were dropped because a different run has their id. A day with none clears it')
  .meta({ id: 'ReusedIds' });
export type ReusedIds = z.infer<typeof reusedIdsSchema>;

/** How far the agents' statuses lag behind ingestion. */
export interface PipelineLag {
  /** The age of the oldest thing that has been accepted and not yet judged, or judged and not yet seen by the alerter. */
  lagMs: number;
  /** The lag is over `AGENTDRIFT_MAX_LAG_SECONDS`. */
  behind: boolean;
}
