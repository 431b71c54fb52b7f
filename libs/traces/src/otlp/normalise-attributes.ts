import { LRUCache } from 'lru-cache';
import { DIALECTS, type Family, type Field, type Role } from './dialects.js';
import type { Attributes } from './otlp-span.js';

export type Flattened = [path: string[], value: unknown][];

/** A span's attributes, translated from whichever dialects it uses into one set of names. */
export interface NormalisedAttributes {
  role: Role | undefined;
  fields: Partial<Record<Field, unknown>>;
  families: Partial<Record<Family, Flattened>>;
  versions: Record<string, unknown>;
  metadata: Record<string, unknown>;
  /** Some attribute was hidden by its instrumentation. */
  redacted: boolean;
}

type AttributeMapping = { rank: number } & (
  | { into: 'role'; roles: Map<unknown, Role> }
  | { into: 'fields' | 'versions' | 'metadata'; name: string }
  | { into: 'families'; name: Family; path: string[] }
);

const REDACTED = '__REDACTED__';
const LONGEST_KEY = 200;

const EXACT = new Map<string, AttributeMapping>();
const PREFIXES: [prefix: string, family: Family][] = [];
for (const dialect of DIALECTS) {
  for (const [key, roles] of dialect.roles ?? []) {
    EXACT.set(key, { into: 'role', roles: new Map(Object.entries(roles)), rank: EXACT.size });
  }
  for (const into of ['fields', 'versions', 'metadata'] as const) {
    for (const [name, keys] of Object.entries(dialect[into] ?? {})) {
      for (const key of keys) EXACT.set(key, { into, name, rank: EXACT.size });
    }
  }
  for (const [family, prefixes] of Object.entries(dialect.families ?? {})) {
    for (const prefix of prefixes) PREFIXES.push([prefix, family as Family]);
  }
}

const byPrefix = new LRUCache<string, AttributeMapping | false>({
  max: 10_000,
  memoMethod: (key) => {
    const [prefix, name] = PREFIXES.find(([candidate]) => key.startsWith(candidate)) ?? [];
    return name ? { into: 'families', name, path: key.slice(prefix!.length).split('.'), rank: 0 } : false;
  },
});

/** One pass over the attributes, so that the cost does not grow with the number of dialects. */
export function normaliseAttributes(attributes: Attributes): NormalisedAttributes {
  const normalised: NormalisedAttributes = {
    role: undefined,
    fields: {},
    families: {},
    versions: {},
    metadata: {},
    redacted: false,
  };
  const ranks = new Map<string, number>();
  for (const [key, value] of attributes) {
    const mapping = EXACT.get(key) ?? (key.length <= LONGEST_KEY && (byPrefix.get(key) ?? byPrefix.memo(key)));
    if (!mapping) continue;
    if (value === REDACTED) {
      normalised.redacted = true;
    } else if (mapping.into === 'families') {
      (normalised.families[mapping.name] ??= []).push([mapping.path, value]);
    } else if (mapping.into === 'role') {
      const role = mapping.roles.get(value);
      if (!role || ranks.get('role')! < mapping.rank) continue;
      ranks.set('role', mapping.rank);
      normalised.role = role;
    } else if ((value !== '' || mapping.name === 'outputText') && !(ranks.get(mapping.name)! < mapping.rank)) {
      ranks.set(mapping.name, mapping.rank);
      (normalised[mapping.into] as Record<string, unknown>)[mapping.name] = value;
    }
  }
  return normalised;
}

type Branch = Map<string, unknown>;
const INDEX = /^\d+$/;

function nested(branch: unknown): unknown {
  if (!(branch instanceof Map)) return branch;
  const entries = [...(branch as Branch)];
  const items = entries.filter(([key]) => INDEX.test(key));
  if (items.length > 0) return items.sort(([a], [b]) => Number(a) - Number(b)).map(([, item]) => nested(item));
  // OpenInference wraps each item of a list in its type: `0.message.role`, `0.tool_call.id`.
  const [key, only] = entries[0]!;
  if (entries.length === 1 && ITEM_WRAPPERS.has(key)) return nested(only);
  return Object.fromEntries(entries.map(([name, value]) => [name, nested(value)]));
}

const ITEM_WRAPPERS = new Set(['message', 'message_content', 'tool_call', 'tool', 'json_schema', 'evaluation']);

/** The list that was spread over these attributes. */
export function unflattenList(flattened: Flattened | undefined): unknown[] | undefined {
  if (!flattened) return undefined;
  const root: Branch = new Map();
  for (const [path, value] of flattened) {
    let branch = root;
    for (let depth = 0; depth < path.length - 1; depth++) {
      let next = branch.get(path[depth]!);
      if (!(next instanceof Map)) branch.set(path[depth]!, (next = new Map()));
      branch = next as Branch;
    }
    branch.set(path.at(-1)!, value);
  }
  const list = nested(root);
  return Array.isArray(list) ? list : undefined;
}
