import { isUtf8 } from 'node:buffer';
import {
  type Hash,
  ID_FIELDS,
  type IdField,
  type MappedSpan,
  type NewErasure,
  type RunIds,
  storedPair,
} from '@agentdrift/contracts';
import { type Identified, idsOf, storableName } from '@agentdrift/traces';

/** What was erased, and when. While the erasure is running, `before` is Infinity. */
export interface Tombstone {
  subject: NewErasure;
  /** Unix milliseconds. */
  before: number;
}

type Metadata = Identified['metadata'];

/** A trace or a fingerprint. */
export interface RunLike extends Identified {
  run_id: string;
  agent: string;
  started_at?: string | number;
  spans?: readonly { metadata?: Metadata }[];
}

/** The id that an erasure goes by. A metadata key that is named just like a run's field stands for that field too. */
export function erasedId(subject: NewErasure): [field: IdField, id: string] | undefined {
  if (subject.kind === 'conversation') return ['conversation_id', storableName(subject.conversation_id)];
  if (subject.kind === 'user') return ['user_id', storableName(subject.user_id)];
  if (subject.kind !== 'metadata') return undefined;
  const field = ID_FIELDS.find((name) => name === subject.key);
  return field && [field, storableName(subject.value)];
}

const WORD_CHARACTER = /[\w-]/;

function hasWord(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
    if (!WORD_CHARACTER.test((text[at - 1] ?? '') + (text[at + word.length] ?? ''))) return true;
  }
  return false;
}

/** The ways that JSON writers spell a name. */
function spellings(name: string): string[] {
  const json = JSON.stringify(name).slice(1, -1);
  return [
    name,
    json,
    json.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  ];
}

function holds(message: Buffer, name: string): boolean {
  if (isUtf8(message)) return spellings(name).some((spelling) => hasWord(message.toString(), spelling));
  return message.includes(name) || (/^[\da-f]{32}$/.test(name) && message.includes(name, 0, 'hex'));
}

/** An id such as `7` could be any number, so it counts only in a message that also has a name for it. */
const holdsId = (message: Buffer, id: string, name: RegExp): boolean =>
  holds(message, id) && name.test(message.toString('latin1'));

const keepLatest = (times: Map<string, number>, name: string, time: number): Map<string, number> =>
  times.set(name, Math.max(time, times.get(name) ?? 0));

/**
 * Recognises what a project has erased, in memory. A run's id stays erased. An agent or a project starts afresh with what
 * is received after its erasure, and a conversation, a user or a metadata value with runs that also start after it.
 */
export class Tombstones {
  readonly isEmpty: boolean;
  private readonly runs = new Set<string>();
  private readonly agents = new Map<string, number>();
  private readonly metadata = new Map<string, Map<string, number>>();
  private readonly ids = { conversation_id: new Map<string, number>(), user_id: new Map<string, number>() };
  private readonly everythingBefore: number = -Infinity;

  /** Redaction may have replaced an id or a value with its hash before a run gets here. */
  constructor(
    private readonly all: readonly Tombstone[],
    hash: Hash,
  ) {
    this.isEmpty = all.length === 0;
    for (const { subject, before } of all) {
      if (subject.kind === 'run') this.runs.add(subject.run_id);
      else if (subject.kind === 'agent') keepLatest(this.agents, subject.agent, before);
      else if (subject.kind === 'project') this.everythingBefore = Math.max(this.everythingBefore, before);
      else if (subject.kind === 'metadata') {
        for (const [key, value] of [
          [subject.key, subject.value] as const,
          storedPair(subject.key, subject.value, hash),
        ])
          this.metadata.set(key, keepLatest(this.metadata.get(key) ?? new Map(), value, before));
      }
      const [field, id] = erasedId(subject) ?? [];
      if (field) for (const form of [id!, hash(id!)]) keepLatest(this.ids[field], form, before);
    }
  }

  covers(run: RunLike, receivedAt: number): boolean {
    if (this.isEmpty) return false;
    if (this.runs.has(run.run_id) || receivedAt < this.agentErasedAt(run.agent)) return true;
    if (this.metadata.size === 0 && !this.hasIds) return false;
    let erasedAt = this.erasedAt(run);
    for (const span of run.spans ?? []) if (span.metadata) erasedAt = Math.max(erasedAt, this.erasedAt(span));
    return erasedAt > 0 && (receivedAt < erasedAt || new Date(run.started_at ?? NaN).getTime() < erasedAt);
  }

  /** For spans of one trace. A service's name stands for its agent's only if no span names one. */
  coversSpans(spans: readonly MappedSpan[], receivedAt: number): boolean {
    const named = spans.find(({ agent }) => agent)?.agent;
    return spans.some(({ trace_id, agent, service, start, metadata, conversation_id, user_id }) =>
      this.covers(
        {
          run_id: trace_id,
          agent: agent ?? named ?? service,
          started_at: start / 1000,
          metadata,
          conversation_id,
          user_id,
        },
        receivedAt,
      ),
    );
  }

  /** For a message that could not be read, which counts as erased if it mentions the subject anywhere. */
  coversMessage(message: Buffer, receivedAt: number): boolean {
    return this.all.some(({ subject, before }) => {
      if (subject.kind === 'run') return holds(message, subject.run_id);
      if (subject.kind === 'metadata') return holds(message, subject.value) && holds(message, subject.key);
      if (subject.kind === 'conversation')
        return holdsId(message, subject.conversation_id, /conversation|thread|session/i);
      if (subject.kind === 'user') return holdsId(message, subject.user_id, /user/i);
      return receivedAt < before && (subject.kind === 'project' || holds(message, subject.agent));
    });
  }

  private agentErasedAt(agent: string): number {
    return Math.max(this.everythingBefore, this.agents.get(agent) ?? -Infinity);
  }

  private get hasIds(): boolean {
    return this.ids.conversation_id.size + this.ids.user_id.size > 0;
  }

  private erasedAt(owner: Identified): number {
    return Math.max(this.valueErasedAt(owner.metadata), this.hasIds ? this.idErasedAt(idsOf(owner)) : 0);
  }

  private idErasedAt(ids: RunIds): number {
    return Math.max(...ID_FIELDS.map((field) => this.ids[field].get(ids[field] ?? '') ?? 0));
  }

  private valueErasedAt(metadata: Metadata): number {
    let erasedAt = 0;
    for (const key in metadata) {
      const values = this.metadata.get(key);
      const value = metadata[key] as string | number | boolean | object;
      if (values && typeof value !== 'object') erasedAt = Math.max(erasedAt, values.get(String(value)) ?? 0);
    }
    return erasedAt;
  }
}
