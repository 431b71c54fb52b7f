import { isUtf8 } from 'node:buffer';
import type { MappedSpan, NewErasure } from '@agentdrift/contracts';

/** What was erased, and when. While the erasure is running, `before` is Infinity. */
export interface Tombstone {
  subject: NewErasure;
  /** Unix milliseconds. */
  before: number;
}

type Metadata = Record<string, unknown> | null | undefined;

/** A trace or a fingerprint. */
export interface RunLike {
  run_id: string;
  agent: string;
  started_at?: string | number;
  metadata?: Metadata;
  spans?: readonly { metadata?: Metadata }[];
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

const keepLatest = (times: Map<string, number>, name: string, time: number): Map<string, number> =>
  times.set(name, Math.max(time, times.get(name) ?? 0));

/**
 * Recognises what a project has erased, in memory. A run's id stays erased. An agent or a project starts afresh with what
 * is received after its erasure, and a metadata value with runs that also start after it.
 */
export class Tombstones {
  readonly isEmpty: boolean;
  private readonly runs = new Set<string>();
  private readonly agents = new Map<string, number>();
  private readonly metadata = new Map<string, Map<string, number>>();
  private readonly everythingBefore: number = -Infinity;

  constructor(private readonly all: readonly Tombstone[]) {
    this.isEmpty = all.length === 0;
    for (const { subject, before } of all) {
      if (subject.kind === 'run') this.runs.add(subject.run_id);
      else if (subject.kind === 'agent') keepLatest(this.agents, subject.agent, before);
      else if (subject.kind === 'project') this.everythingBefore = Math.max(this.everythingBefore, before);
      else
        this.metadata.set(subject.key, keepLatest(this.metadata.get(subject.key) ?? new Map(), subject.value, before));
    }
  }

  covers(run: RunLike, receivedAt: number): boolean {
    if (this.isEmpty) return false;
    if (this.runs.has(run.run_id) || receivedAt < this.agentErasedAt(run.agent)) return true;
    if (this.metadata.size === 0) return false;
    let erasedAt = this.valueErasedAt(run.metadata);
    for (const { metadata } of run.spans ?? []) erasedAt = Math.max(erasedAt, this.valueErasedAt(metadata));
    return erasedAt > 0 && (receivedAt < erasedAt || new Date(run.started_at ?? NaN).getTime() < erasedAt);
  }

  /** For spans of one trace. A service's name stands for its agent's only if no span names one. */
  coversSpans(spans: readonly MappedSpan[], receivedAt: number): boolean {
    const named = spans.find(({ agent }) => agent)?.agent;
    return spans.some(({ trace_id, agent, service, start, metadata }) =>
      this.covers(
        { run_id: trace_id, agent: agent ?? named ?? service, started_at: start / 1000, metadata },
        receivedAt,
      ),
    );
  }

  /** For a message that could not be read, which counts as erased if it so much as names the subject. */
  coversMessage(message: Buffer, receivedAt: number): boolean {
    return this.all.some(({ subject, before }) => {
      if (subject.kind === 'run') return holds(message, subject.run_id);
      if (subject.kind === 'metadata') return holds(message, subject.value) && holds(message, subject.key);
      return receivedAt < before && (subject.kind === 'project' || holds(message, subject.agent));
    });
  }

  private agentErasedAt(agent: string): number {
    return Math.max(this.everythingBefore, this.agents.get(agent) ?? -Infinity);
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
