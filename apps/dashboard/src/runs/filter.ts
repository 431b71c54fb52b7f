import type { Parameters } from '../navigation.js';

const SEGMENT = 'metadata.';

export const isSegment = (field: string): boolean => field.startsWith(SEGMENT);

/** The filter for the runs that have a value of a version field, or of the segment that is listed like one. */
export const runsWith = (field: string, value: string): Parameters =>
  isSegment(field) ? { metadata: `${field.slice(SEGMENT.length)}=${value}` } : { version: `${field}=${value}` };
