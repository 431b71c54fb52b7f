import { z } from 'zod';

/** A name in a query or a body. Postgres holds neither NUL nor a lone surrogate, and no stored name has one. */
export const nameSchema = z
  .string()
  .refine((text) => !text.includes('\0') && text.isWellFormed(), 'may not hold a NUL or a lone surrogate');

export const countParameter = (min: number, max: number): z.ZodCoercedNumber =>
  z.coerce.number({ error: 'expected a whole number' }).int().min(min).max(max);

/** Parses a time or a date into Unix milliseconds. */
export const timeParameter = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], { error: 'expected a time such as 2026-09-16T09:42:00Z' })
  .transform((text) => Date.parse(text));

export const environmentQuerySchema = z.object({
  environment: nameSchema.optional(),
});
export type EnvironmentQuery = z.infer<typeof environmentQuerySchema>;

export const rangeQuerySchema = environmentQuerySchema.extend({
  from: timeParameter.optional().describe('Inclusive'),
  to: timeParameter.optional().describe('Exclusive'),
});
export type RangeQuery = z.infer<typeof rangeQuerySchema>;
