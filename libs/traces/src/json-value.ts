export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);

/**
 * A quick filter before `JSON.parse`. Most candidates are prose, and a parse that throws costs as much as the rest of a
 * span.
 */
const STARTS_AS_JSON = /^\s*(?:[{["]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

/** Parses a string as JSON, or returns undefined if it is not JSON. Any other value is returned as it is. */
export function fromJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (!STARTS_AS_JSON.test(value)) return undefined;
  try {
    return JSON.parse(value);
  } catch {
    return undefined;
  }
}
