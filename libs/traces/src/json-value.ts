export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const objectsIn = (list: unknown): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);

/** Most text that is tried is prose, and a parse that throws costs as much as all the rest of a span. */
const STARTS_AS_JSON = /^\s*(?:[{["]|(?:-?\d[\d.eE+-]*|true|false|null)\s*$)/;

/** The value that JSON text stands for, or undefined if it is not JSON. Anything but text is already a value. */
export function fromJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  if (!STARTS_AS_JSON.test(value)) return undefined;
  try {
    return JSON.parse(value);
  } catch {
    return undefined;
  }
}
