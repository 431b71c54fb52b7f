type Schema = {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
} & Partial<Record<'anyOf' | 'oneOf' | 'allOf', Schema[]>> &
  Partial<Record<'minimum' | 'maximum' | 'exclusiveMinimum' | 'exclusiveMaximum', number>> &
  Partial<Record<'minItems' | 'maxItems' | 'minLength' | 'maxLength', number>>;

interface Format {
  type?: string;
  schema?: Schema;
  json_schema?: { schema?: Schema };
}

export interface FormatRequest {
  response_format?: Format;
  text?: { format?: Format };
  output_config?: { format?: Format };
  output_format?: Format;
}

/** The schema that a request asks its answer to follow; an empty one for any JSON; undefined for free text. */
export function askedSchema(request: FormatRequest): object | undefined {
  const format =
    request.response_format ?? request.text?.format ?? request.output_config?.format ?? request.output_format;
  if (format?.type !== 'json_schema' && format?.type !== 'json_object') return undefined;
  return format.json_schema?.schema ?? format.schema ?? {};
}

function hasType(value: unknown, type: string): boolean {
  if (type === 'integer') return Number.isInteger(value);
  return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

const between = (n: number, min = -Infinity, max = Infinity): boolean => n >= min && n <= max;

function resolveReference(reference: string, root: Schema): Schema {
  const path = reference.split('/').slice(1);
  return path.reduce((parent, key) => Reflect.get(parent, key.replaceAll('~1', '/').replaceAll('~0', '~')), root);
}

function matches(value: unknown, schema: Schema | boolean, root: Schema): boolean {
  if (typeof schema === 'boolean') return schema;
  const fits = (other: Schema): boolean => matches(value, other, root);
  const equals = (other: unknown): boolean => JSON.stringify(other) === JSON.stringify(value);
  if (schema.$ref && !fits(resolveReference(schema.$ref, root))) return false;
  if (schema.type && ![schema.type].flat().some((type) => hasType(value, type))) return false;
  if (('const' in schema && !equals(schema.const)) || schema.enum?.some(equals) === false) return false;
  if (schema.anyOf?.some(fits) === false || schema.allOf?.every(fits) === false) return false;
  if (schema.oneOf && schema.oneOf.filter(fits).length !== 1) return false;
  if (typeof value === 'string') return between(Array.from(value).length, schema.minLength, schema.maxLength);
  if (typeof value === 'number') {
    const { minimum, maximum, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = schema;
    return between(value, minimum, maximum) && value > exclusiveMinimum && value < exclusiveMaximum;
  }
  if (Array.isArray(value)) {
    const { minItems, maxItems, items = {} } = schema;
    return between(value.length, minItems, maxItems) && value.every((item) => matches(item, items, root));
  }
  if (typeof value !== 'object' || value === null) return true;
  const { required = [], properties = {}, additionalProperties = true } = schema;
  return (
    required.every((key) => Object.hasOwn(value, key)) &&
    Object.entries(value).every(([key, member]) =>
      matches(member, Object.hasOwn(properties, key) ? properties[key]! : additionalProperties, root),
    )
  );
}

/** Checks structure, types and bounds, but no `pattern` or `format`. Undefined if the schema cannot be followed. */
export function followsSchema(text: string, schema: object): boolean | undefined {
  try {
    return matches(JSON.parse(text), schema, schema);
  } catch (error) {
    return error instanceof SyntaxError ? false : undefined;
  }
}
