import type { Fingerprint } from '@agentdrift/contracts';
import { comesFromReplays, type Signal, SIGNALS } from '../signals.js';
import { readPath } from '../summary/path.js';

/** Scores are whole thousandths, so their sums are exact however the runs were batched. */
export const ONE = 1000;

/** A signal, or a signal per step, scored as a logarithm if it is an amount. */
export interface Measure {
  kind: 'measure';
  key: string;
  index: number;
  signal: Signal;
  per: 'step' | 'LLM call' | null;
  /** Added to a value before its logarithm is taken. Null where the value is scored as it is. */
  offset: number | null;
  read: Signal['read'];
}

/** Whether a run has a given tool, transition or model. */
export interface Trait {
  kind: 'trait';
  key: string;
  family: 'tool_use' | 'transition' | 'model';
  name: string;
}

/** Whether a run reaches a score that used to be rare. */
export interface Tail {
  kind: 'tail';
  key: string;
  measure: Measure;
  from: number;
}

/** One series that the watch tests: a score for each run. */
export type Channel = Measure | Trait | Tail;

/** A run as the watch reads it. */
export interface Row {
  run: Fingerprint;
  /** Its place among all the runs that this watch has judged. */
  place: number;
  /** By the measure's index; NaN where not recorded. */
  scores: number[];
  traits: Trait[];
}

const OFFSETS = { count: 1, tokens: 1, chars: 1, ms: 1, usd: 1e-6, score: null, share: null };
// With no spans these are known only for the runs that failed, which would look like a rate of 100%.
const NEED_SPANS = new Set(['error_rate', 'blocked_rate']);
const PER: Record<string, Measure['per']> = {
  latency_ms: 'step',
  input_tokens: 'LLM call',
  output_tokens: 'LLM call',
  cost_usd: 'LLM call',
};

function reader(signal: Signal, per: Measure['per']): Signal['read'] {
  if (NEED_SPANS.has(signal.name)) return (run) => (run.steps === null ? null : signal.read(run));
  if (per === null) return signal.read;
  return (run) => {
    const total = signal.read(run);
    const parts = per === 'step' ? run.steps : run.llm_calls;
    return total === null || !parts ? null : total / parts;
  };
}

/** An amount per step is far less noisy than the run's total, which mostly follows the number of steps. */
export const MEASURES: readonly Measure[] = SIGNALS.filter((signal) => !comesFromReplays(signal))
  .flatMap((signal) => (PER[signal.name] ? [null, PER[signal.name]!] : [null]).map((per) => ({ signal, per })))
  .map(({ signal, per }, index) => ({
    kind: 'measure',
    key: per ? `${signal.name} per ${per}` : signal.name,
    index,
    signal,
    per,
    offset: OFFSETS[signal.unit],
    read: reader(signal, per),
  }));

export const TAIL_MEASURES = MEASURES.filter(({ key }) =>
  ['steps', 'latency_ms', 'output_tokens', 'cost_usd'].includes(key),
);

export const toScore = ({ offset }: Measure, value: number): number =>
  ONE * (offset === null ? value : Math.log(Math.max(0, value) + offset));

export const fromScore = ({ offset }: Measure, score: number): number =>
  offset === null ? score / ONE : Math.max(0, Math.exp(score / ONE) - offset);

const MOST_REMEMBERED = 20_000;
const remembered: Record<Trait['family'], Map<string, Trait>> = {
  tool_use: new Map(),
  transition: new Map(),
  model: new Map(),
};

function traitOf(family: Trait['family'], name: string): Trait {
  const known = remembered[family];
  let trait = known.get(name);
  if (!trait) {
    if (known.size === MOST_REMEMBERED) known.clear();
    known.set(name, (trait = { kind: 'trait', key: `${family}:${name}`, family, name }));
  }
  return trait;
}

export const tailOf = (measure: Measure, from: number): Tail => ({
  kind: 'tail',
  key: `tail:${from}:${measure.key}`,
  measure,
  from,
});

export function channelNamed(key: string): Channel {
  const [family, ...rest] = key.split(':');
  if (rest.length === 0) return MEASURES.find((measure) => measure.key === key)!;
  if (family === 'tail') return tailOf(channelNamed(rest[1]!) as Measure, Number(rest[0]));
  return traitOf(family as Trait['family'], rest.join(':'));
}

const NO_SCORES = MEASURES.map(() => NaN);

export function readRow(run: Fingerprint, place: number): Row {
  const scores = NO_SCORES.slice();
  for (const measure of MEASURES) {
    const value = measure.read(run);
    if (value !== null && Number.isFinite(value)) scores[measure.index] = Math.round(toScore(measure, value));
  }
  const traits: Trait[] = [];
  if (run.steps !== null) {
    for (const tool of run.tools) traits.push(traitOf('tool_use', tool[0]));
    for (const { name } of readPath(run, 0).transitions) traits.push(traitOf('transition', name));
  }
  for (const model of run.models) traits.push(traitOf('model', model));
  return { run, place, scores, traits };
}

export const isYesOrNo = (channel: Channel): boolean => channel.kind !== 'measure' || channel.signal.kind === 'rate';

/** NaN where the run did not record it. */
export function scoreOf(channel: Channel, row: Row): number {
  if (channel.kind === 'measure') return row.scores[channel.index]!;
  if (channel.kind === 'tail') {
    const score = row.scores[channel.measure.index]!;
    return Number.isNaN(score) ? NaN : ONE * Number(score >= channel.from);
  }
  const recorded = channel.family === 'model' ? row.run.models.length > 0 : row.run.steps !== null;
  return recorded ? ONE * Number(row.traits.some(({ key }) => key === channel.key)) : NaN;
}
