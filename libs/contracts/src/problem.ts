import { z } from 'zod';

/** An RFC 9457 problem document. */
export const problemSchema = z
  .looseObject({ type: z.string(), title: z.string(), status: z.number().int(), detail: z.string() })
  .meta({ id: 'Problem' });
export type ProblemDocument = z.infer<typeof problemSchema>;
