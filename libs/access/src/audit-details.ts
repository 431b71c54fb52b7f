import { isIdKey, LIMITS, WITHHELD } from '@agentdrift/contracts';
import { z } from 'zod';

const MAX_ITEMS = 20;

/** The fields whose strings name something. Any other string may be text or a secret, and a user's id may be personal. */
const NAMING_FIELD = /^(name|agents?|environments?|project|email|field|model|segment_by|(\w+_)?(ids?|integrations?))$/;

const isFixedForm = (schema: z.core.$ZodType): boolean =>
  schema instanceof z.ZodBoolean ||
  schema instanceof z.ZodNumber ||
  schema instanceof z.ZodEnum ||
  schema instanceof z.ZodLiteral ||
  schema instanceof z.ZodISODateTime ||
  schema instanceof z.ZodISODate ||
  (schema instanceof z.ZodUnion && schema.options.every(isFixedForm));

/**
 * What of a request's input may go into the audit log. Its schema decides, so nothing is kept of a field that can hold
 * free text or any JSON, whatever it holds this time. The input need not be valid.
 */
export function withoutText(schema: z.core.$ZodType, value: unknown, field = ''): unknown {
  if (value === null) return null;
  if (schema instanceof z.ZodPipe) return withoutText(schema.in, value, field);
  if ('innerType' in schema._zod.def) return withoutText(schema._zod.def.innerType as z.ZodType, value, field);
  if (schema instanceof z.ZodObject && typeof value === 'object') {
    const given = Object.entries(value).filter(([name]) => Object.hasOwn(schema.shape, name));
    return Object.fromEntries(given.map(([name, child]) => [name, withoutText(schema.shape[name], child, name)]));
  }
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    const items = value.slice(0, MAX_ITEMS).map((item) => withoutText(schema.element, item, field));
    return value.length > MAX_ITEMS ? [...items, `[${value.length - MAX_ITEMS} more]`] : items;
  }
  if (schema instanceof z.ZodDiscriminatedUnion) {
    const option = schema.options.find((candidate) => z.safeParse(candidate, value).success);
    return option ? withoutText(option, value, field) : WITHHELD;
  }
  const isName = schema._zod.def.type === 'string' && NAMING_FIELD.test(field) && !isIdKey(field);
  if (!(isName || isFixedForm(schema)) || !z.safeParse(schema, value).success) return WITHHELD;
  return typeof value === 'string' ? value.slice(0, LIMITS.identifierChars) : value;
}
