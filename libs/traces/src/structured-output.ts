import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { fromJson, isObject, type JsonObject } from './json-value.js';
import { validatesWithin } from './validation-cost.js';

/** The validation steps allowed per character of schema and answer together. An ordinary schema needs less than one. */
const STEPS_PER_CHAR = 4;

const validators = new LRUCache<string, z.ZodType | false>({
  max: 1000,
  maxSize: 4_000_000,
  sizeCalculation: (_, schema) => schema.length,
});

/**
 * A JSON reviver for schemas. It drops regular expressions, which could take any time to match, and repeated types,
 * which would double the work at each level.
 */
function withoutCostlyKeywords(key: string, value: unknown): unknown {
  if ((key === 'pattern' && typeof value === 'string') || key === 'patternProperties') return undefined;
  return key === 'type' && Array.isArray(value) ? [...new Set(value)] : value;
}

function conforms(value: unknown, valueChars: number, schema: JsonObject): boolean | undefined {
  const key = JSON.stringify(schema);
  if (!validatesWithin(STEPS_PER_CHAR * (key.length + valueChars), schema, value)) return undefined;
  try {
    let validator = validators.get(key);
    if (validator === undefined) {
      validators.set(key, false);
      validators.set(key, (validator = z.fromJSONSchema(JSON.parse(key, withoutCostlyKeywords))));
    }
    return validator ? validator.safeParse(value).success : undefined;
  } catch {
    return undefined;
  }
}

/** Where OpenAI's two APIs and Anthropic's put the format that a request asks for. */
export function askedFormat(request: unknown): JsonObject | undefined {
  if (!isObject(request)) return undefined;
  const settings = request.text ?? request.output_config;
  const format = request.response_format ?? request.output_format ?? (isObject(settings) ? settings.format : undefined);
  return isObject(format) && (format.type === 'json_schema' || format.type === 'json_object') ? format : undefined;
}

/** Whether the text has the structure that the request asked for; undefined if it asked for none that can be checked. */
export function matchesAskedFormat(request: unknown, text: string): boolean | undefined {
  const format = askedFormat(request);
  if (!format) return undefined;
  const value = fromJson(text);
  if (value === undefined) return false;
  const { schema } = isObject(format.json_schema) ? format.json_schema : format;
  return isObject(schema) ? conforms(value, text.length, schema) : true;
}
