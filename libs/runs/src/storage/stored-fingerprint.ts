import { type Fingerprint, fingerprintSchema } from '@agentdrift/contracts';

export const FINGERPRINT_FIELDS = fingerprintSchema.keyof().options;

const NOTHING_RECORDED = Object.fromEntries(FINGERPRINT_FIELDS.map((field) => [field, null]));

/** Joins stored parts into a fingerprint. A field that none of them has, such as one added since, is not recorded. */
export const fingerprintFrom = (stored: Partial<Fingerprint>, rest: Partial<Fingerprint>): Fingerprint =>
  Object.assign({ ...NOTHING_RECORDED }, stored, rest) as Fingerprint;

export const microseconds = (epochMs: number): number => Math.round(epochMs * 1000);
