import { isObject, type JsonObject } from './json-value.js';

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

function referredTo(root: JsonObject, reference: string): unknown {
  const [, name] = reference.slice(1).split('/').filter(Boolean);
  if (name === undefined) return root;
  const definitions = root.$defs ?? root.definitions;
  return isObject(definitions) ? definitions[name.replaceAll('~1', '/').replaceAll('~0', '~')] : undefined;
}

const onlyStrings = new WeakMap<unknown[], boolean>();

/** An `enum` of strings is looked up, and any other is tried one value at a time. */
function isLookedUp(allowed: unknown[]): boolean {
  if (!onlyStrings.has(allowed))
    onlyStrings.set(
      allowed,
      allowed.every((one) => typeof one === 'string'),
    );
  return onlyStrings.get(allowed)!;
}

/** Each subschema that a validator may try next, with the part of the value that it tries it on. */
function* nextChecks(root: JsonObject, schema: JsonObject, value: unknown): Generator<[unknown, unknown]> {
  if (typeof schema.$ref === 'string') yield [referredTo(root, schema.$ref), value];
  for (const branches of [schema.anyOf, schema.oneOf, schema.allOf]) {
    for (const branch of listOf(branches)) yield [branch, value];
  }
  if (Array.isArray(schema.enum) && !isLookedUp(schema.enum)) for (const _ of schema.enum) yield [true, value];
  if (Array.isArray(value)) {
    const positional = listOf(schema.prefixItems ?? schema.items);
    for (const [at, item] of value.entries()) {
      yield [positional[at] ?? schema.additionalItems ?? schema.items, item];
      if (schema.contains) yield [schema.contains, item];
    }
  } else if (isObject(value)) {
    const properties = isObject(schema.properties) ? schema.properties : {};
    for (const key in properties) yield [properties[key], value[key]];
    for (const key in value) {
      if (!Object.hasOwn(properties, key)) yield [schema.additionalProperties, value[key]];
      if (schema.propertyNames) yield [schema.propertyNames, key];
    }
  }
}

/**
 * Whether validating the value against a JSON Schema takes at most this many steps. A validator tries every branch of
 * every union, so a few nested references can make the time exponential.
 */
export function validatesWithin(steps: number, root: JsonObject, value: unknown): boolean {
  const waiting: [unknown, unknown][] = [[root, value]];
  for (let check; (check = waiting.pop());) {
    const [schema, part] = check;
    if (!isObject(schema)) continue;
    for (const next of nextChecks(root, schema, part)) {
      if (--steps < 0) return false;
      waiting.push(next);
    }
  }
  return true;
}
