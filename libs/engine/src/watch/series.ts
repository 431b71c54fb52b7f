import { type Fingerprint, OTHER_NAMES, type Unit } from '@agentdrift/contracts';
import { FAMILIES, type Family } from '../families.js';
import { comesFromReplays, type Divisor, type Signal, SIGNALS } from '../signals.js';

/** A signal, or a signal for each step, call or token. An amount is scored as its logarithm. */
export interface Measure {
  kind: 'measure';
  key: string;
  index: number;
  signal: Signal;
  per: Divisor | null;
  read: Signal['read'];
}

/** Whether a run has a given tool, transition or model. */
export interface Trait {
  kind: 'trait';
  key: string;
  family: Family;
  name: string;
}

/** Whether a run's value of a measure is `from` or more. */
export interface Tail {
  kind: 'tail';
  key: string;
  measure: Measure;
  from: number;
}

/** One thing that the watch tests: a score for each run. */
export type Series = Measure | Trait | Tail;

/** A run as the watch stores it. */
export interface WeightedRun {
  run: Fingerprint;
  /** Its place among all the runs that this watch has judged. */
  place: number;
  /** Below 1 when its conversation or user has sent other runs lately. */
  weight: number;
}

/** A run as the watch reads it. */
export interface Row extends WeightedRun {
  /** By the measure's index; NaN where not recorded. */
  scores: number[];
  traits: Trait[];
}

/** The smallest step of each amount, which is added so that zero has a logarithm. The others are scored as they are. */
const SMALLEST: Partial<Record<Unit, number>> = { count: 1, tokens: 1, chars: 1, ms: 1, usd: 1e-6 };

function reader({ read, needsSpans }: Signal, per: Divisor | null): Signal['read'] {
  if (needsSpans) return (run) => (run.steps === null ? null : read(run));
  if (per === null) return read;
  return (run) => {
    const total = read(run);
    const parts = per.read(run);
    return total === null || !parts ? null : total / parts;
  };
}

export const MEASURES: readonly Measure[] = SIGNALS.filter((signal) => !comesFromReplays(signal))
  .flatMap((signal) => [null, ...(signal.per ?? [])].map((per) => ({ signal, per })))
  .map(({ signal, per }, index) => ({
    kind: 'measure',
    key: per ? `${signal.name} per ${per.each}` : signal.name,
    index,
    signal,
    per,
    read: reader(signal, per),
  }));

export const TAIL_MEASURES = MEASURES.filter(({ signal, per }) => signal.hasTail && !per);

export const isAmount = ({ signal }: Measure): boolean => signal.unit in SMALLEST;
export const isYesOrNo = (series: Series): boolean => series.kind !== 'measure' || series.signal.kind === 'rate';

export function toScore({ signal }: Measure, value: number): number {
  const smallest = SMALLEST[signal.unit];
  return smallest ? Math.log(Math.max(0, value) + smallest) : value;
}

export function fromScore({ signal }: Measure, score: number): number {
  const smallest = SMALLEST[signal.unit];
  return smallest ? Math.max(0, Math.exp(score) - smallest) : score;
}

/** Building a trait's key for every run would cost more than the rest of reading it. */
const MAX_CACHED_TRAITS = 20_000;
const cachedTraits = new Map(FAMILIES.map((family) => [family, new Map<string, Trait>()]));

function traitOf(family: Family, name: string): Trait {
  const known = cachedTraits.get(family)!;
  let trait = known.get(name);
  if (!trait) {
    if (known.size === MAX_CACHED_TRAITS) known.clear();
    known.set(name, (trait = { kind: 'trait', key: `${family.name}:${name}`, family, name }));
  }
  return trait;
}

export const tailOf = (measure: Measure, from: number): Tail => ({
  kind: 'tail',
  key: `tail:${from}:${measure.key}`,
  measure,
  from,
});

/** Among the keys of measures and traits. */
export const isTraitKey = (key: string): boolean => key.includes(':');

export function seriesNamed(key: string): Series {
  const [prefix, ...rest] = key.split(':');
  if (rest.length === 0) return MEASURES.find((measure) => measure.key === key)!;
  if (prefix === 'tail') return tailOf(seriesNamed(rest[1]!) as Measure, Number(rest[0]));
  return traitOf(
    FAMILIES.find(({ name }) => name === prefix)!,
    rest.join(':'),
  );
}

const NO_SCORES = MEASURES.map(() => NaN);

export function readRow({ run, place, weight }: WeightedRun): Row {
  const scores = NO_SCORES.slice();
  for (const measure of MEASURES) {
    const value = measure.read(run);
    if (value === null || !Number.isFinite(value)) continue;
    const { per } = measure;
    scores[measure.index] = toScore(measure, per?.overhead ? value / (1 + per.overhead(run) / per.read(run)!) : value);
  }
  const traits: Trait[] = [];
  for (const family of FAMILIES) {
    if (family.isRecorded(run))
      for (const name of family.read(run)) if (!name.includes(OTHER_NAMES)) traits.push(traitOf(family, name));
  }
  return { run, place, weight, scores, traits };
}

/** NaN where the run did not record it. */
export function scoreOf(series: Series, row: Row): number {
  if (series.kind === 'measure') return row.scores[series.index]!;
  if (series.kind === 'tail') {
    const value = series.measure.read(row.run);
    return value === null ? NaN : Number(value >= series.from);
  }
  return series.family.isRecorded(row.run) ? Number(row.traits.some(({ key }) => key === series.key)) : NaN;
}
