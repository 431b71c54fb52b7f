import { HOUR_MS } from '@agentdrift/contracts';
import { FAMILIES } from '../families.js';
import { sampleMoments } from '../stats/sample.js';
import { CHANCE_DEVIATIONS } from './evidence.js';
import { isTraitKey, MEASURES, type Row, scoreOf, type Series, seriesNamed, type Tail, type Trait } from './series.js';
import { type Contrast, rowsOf, type Slice } from './track.js';

const DAY = { hours: 24, cycles: 7 };
const WEEK = { hours: 168, cycles: 3 };
type Period = typeof DAY;

/** The changed runs may themselves span a weekend, and the cycles are counted back from their start. */
const REMEMBERED_HOURS = WEEK.hours * WEEK.cycles + 2 * DAY.hours;
/** The hourly levels are kept for this many of the commonest traits. */
const MAX_TRAITS = 100;
/** Levels are stored as whole hundredths of a score: a percent of an amount, or a point of a rate. */
const LEVELS_PER_SCORE = 100;
/** Of the phases, by hours that had runs. A cycle that began before the history did lacks whole stretches, not odd hours. */
const MIN_COVERAGE = { whole: 0.25, cut: 0.9 };
/** This many runs stand for a slice's times of day. */
const PHASE_SAMPLE = 100;

type Levels = (number | null)[];

export interface RhythmState {
  /** The hour that is being counted, since 1970. */
  hour: number;
  /** Per series, its mean score in each hour up to that one. Per family, zero in each hour that recorded it. */
  levels: [key: string, levels: Levels][];
  /** This hour's weights and weighted sums, by the same keys. A trait's weight is its family's. */
  totals: [key: string, weight: number, sum: number][];
}

/** The hours of a period in which some runs started, each with its share of them. */
type Phases = { hour: number; share: number }[];

const hourOf = ({ run }: Row): number => Math.floor(run.started_at / HOUR_MS);
const familyKey = (name: string): string => `any ${name}`;

function sampleHours(rows: readonly Row[], from: number, to: number): number[] {
  const count = Math.min(PHASE_SAMPLE, to - from);
  const hours: number[] = [];
  for (let at = 0; at < count; at++) hours.push(hourOf(rows[from + Math.floor(((at + 0.5) * (to - from)) / count)]!));
  return hours;
}

/** When some runs started. */
class Timing {
  readonly first: number;
  readonly last: number;
  private readonly phases = new Map<Period, Phases>();

  constructor(private readonly hours: readonly number[]) {
    [this.first, this.last] = [hours[0]!, hours.at(-1)!];
  }

  within(period: Period): Phases {
    let phases = this.phases.get(period);
    if (phases) return phases;
    const shares = new Map<number, number>();
    for (const hour of this.hours)
      shares.set(hour % period.hours, (shares.get(hour % period.hours) ?? 0) + 1 / this.hours.length);
    this.phases.set(period, (phases = Array.from(shares, ([hour, share]) => ({ hour, share }))));
    return phases;
  }
}

const timings = new WeakMap<Slice, Timing>();

function timingOf(slice: Slice): Timing {
  let timing = timings.get(slice);
  if (!timing) timings.set(slice, (timing = new Timing(sampleHours(slice.track.rows, slice.from, slice.to))));
  return timing;
}

/** The median, if the cycles agree beyond chance; of two middle values the smaller. One odd day is no rhythm. */
function usualOf(moves: number[]): number {
  if (moves.length < 2) return NaN;
  moves.sort((x, y) => x - y);
  const last = moves.length - 1;
  const { n, mean, variance } = sampleMoments(moves);
  if (Math.abs(mean) < CHANCE_DEVIATIONS * Math.sqrt(variance / n)) return 0;
  return moves[mean > 0 ? last >> 1 : n >> 1]!;
}

/** Each series' level hour by hour over three weeks, which tells what moves are usual at a time of day or week. */
export class Rhythm {
  private hour: number;
  private readonly levels: Map<string, Levels>;
  private readonly measures: { weight: number; sum: number }[];
  private readonly families: number[];
  private readonly traits = new Map<string, number>();

  constructor(state: RhythmState = { hour: 0, levels: [], totals: [] }) {
    const totals = new Map(state.totals.map(([key, weight, sum]) => [key, { weight, sum }]));
    this.hour = state.hour;
    this.levels = new Map(state.levels);
    this.measures = MEASURES.map(({ key }) => totals.get(key) ?? { weight: 0, sum: 0 });
    this.families = FAMILIES.map(({ name }) => totals.get(familyKey(name))?.weight ?? 0);
    for (const [key, { sum }] of totals) if (isTraitKey(key)) this.traits.set(key, sum);
  }

  save(): RhythmState {
    return { hour: this.hour, levels: [...this.levels], totals: this.totals([...this.traits.keys()]) };
  }

  add(row: Row): void {
    const { scores, weight, run } = row;
    if (hourOf(row) > this.hour) this.startHour(hourOf(row));
    for (let index = 0; index < MEASURES.length; index++) {
      if (Number.isNaN(scores[index])) continue;
      this.measures[index]!.weight += weight;
      this.measures[index]!.sum += weight * scores[index]!;
    }
    for (let index = 0; index < FAMILIES.length; index++)
      if (FAMILIES[index]!.isRecorded(run)) this.families[index]! += weight;
    for (const { key } of row.traits) {
      const sum = this.traits.get(key);
      if (sum !== undefined || this.traits.size < 3 * MAX_TRAITS) this.traits.set(key, (sum ?? 0) + weight);
    }
  }

  knows({ key }: Series): boolean {
    return (this.levels.get(key)?.length ?? 0) > DAY.hours;
  }

  /** The move from the baseline's hours to the current runs' hours that earlier weeks, or else days, have made. */
  typicalMove(series: Series, { baseline, current }: Contrast): number {
    if (!this.knows(series)) return 0;
    const move = (period: Period): number => this.move(series, period, timingOf(baseline), timingOf(current), 0, 0);
    return move(WEEK) || move(DAY) || 0;
  }

  /**
   * The largest usual move in one direction, give or take an hour: habits do not start on the hour, and clocks change.
   * It is negative where every reading of the rhythm pulls the other way. With `only`, it is for the runs in that tail.
   */
  largestMove(series: Series, { baseline, current }: Contrast, direction: number, only?: Tail): number {
    if (!this.knows(series)) return 0;
    const rows = only && rowsOf(current).filter((row) => scoreOf(only, row) === 1);
    if (rows?.length === 0) return 0;
    const [a, b] = [timingOf(baseline), rows ? new Timing(sampleHours(rows, 0, rows.length)) : timingOf(current)];
    const slips = [-1, 0, 1].map((slip): [number, number] => [slip, slip]);
    if (b.first - a.first <= 1) slips.push([-1, 1]);
    const moves = [DAY, WEEK]
      .flatMap((period) => slips.map((slip) => direction * this.move(series, period, a, b, ...slip)))
      .filter((move) => !Number.isNaN(move));
    return moves.length > 0 ? Math.max(...moves) : 0;
  }

  /** NaN until two cycles have been seen. */
  private move(
    series: Series,
    period: Period,
    baseline: Timing,
    current: Timing,
    slipA: number,
    slipB: number,
  ): number {
    const levels = this.levels.get(series.key)!;
    // Cycles are counted back from the current runs, so that these cannot excuse themselves, but not out of a short history.
    const secondEnd = this.hour - levels.length + 2 * period.hours;
    const end = Math.max(current.first - 1, secondEnd <= this.hour ? secondEnd : 0);
    const moves: number[] = [];
    for (let cycle = 1; cycle <= period.cycles && (cycle - 1) * period.hours < levels.length; cycle++) {
      const start = end - cycle * period.hours;
      const move =
        this.meanIn(levels, start, period, current, slipB) - this.meanIn(levels, start, period, baseline, slipA);
      if (!Number.isNaN(move)) moves.push(move);
    }
    return usualOf(moves);
  }

  /** The mean level at the same hours as some runs, within the one cycle from the hour `start`. */
  private meanIn(levels: Levels, start: number, period: Period, timing: Timing, slip: number): number {
    const { hours } = period;
    const first = levels.length - (this.hour - start);
    const shift = (((slip - start) % hours) + hours) % hours;
    let [weight, sum] = [0, 0];
    for (const { hour, share } of timing.within(period)) {
      const at = first + ((hour + shift) % hours);
      const level = at >= 0 && at < levels.length ? levels[at]! : null;
      if (level === null) continue;
      weight += share;
      sum += share * level;
    }
    return weight >= MIN_COVERAGE[first < 0 ? 'cut' : 'whole'] ? sum / weight / LEVELS_PER_SCORE : NaN;
  }

  private totals(traitKeys: readonly string[]): RhythmState['totals'] {
    const weightOf = (key: string): number =>
      this.families[FAMILIES.findIndex(({ name }) => key.startsWith(`${name}:`))]!;
    return [
      ...MEASURES.map(({ key, index }): [string, number, number] => [
        key,
        this.measures[index]!.weight,
        this.measures[index]!.sum,
      ]),
      ...traitKeys.map((key): [string, number, number] => [key, weightOf(key), this.traits.get(key) ?? 0]),
      ...FAMILIES.map(({ name }, index): [string, number, number] => [familyKey(name), this.families[index]!, 0]),
    ];
  }

  private startHour(hour: number): void {
    const { levels } = this;
    const traitKeys = [...new Set([...levels.keys(), ...this.traits.keys()])].filter(isTraitKey);
    const silence = Array.from({ length: Math.min(REMEMBERED_HOURS, hour - this.hour - 1) }, () => null);
    for (const [key, weight, sum] of this.totals(traitKeys)) {
      const level = weight > 0 ? Math.round((LEVELS_PER_SCORE * sum) / weight) : null;
      const earlier = levels.get(key) ?? this.pastOfNew(key, level);
      if (earlier) levels.set(key, [...earlier, level, ...silence].slice(-REMEMBERED_HOURS));
    }
    this.forgetRarest(traitKeys.filter((key) => levels.has(key)));
    this.hour = hour;
    for (const total of this.measures) total.weight = total.sum = 0;
    this.families.fill(0);
    this.traits.clear();
  }

  /** Undefined while it is not worth keeping. A new trait was at zero in every hour that recorded its family. */
  private pastOfNew(key: string, level: number | null): Levels | undefined {
    if (level === null) return undefined;
    if (!isTraitKey(key)) return [];
    const { family } = seriesNamed(key) as Trait;
    const matters = level > LEVELS_PER_SCORE * family.leastChange(1 / LEVELS_PER_SCORE, 1);
    return matters ? (this.levels.get(familyKey(family.name)) ?? []) : undefined;
  }

  private forgetRarest(keys: string[]): void {
    if (keys.length <= MAX_TRAITS) return;
    const used = keys.map((key) => ({
      key,
      use: this.levels.get(key)!.reduce<number>((sum, level) => sum + (level ?? 0) ** 2, 0),
    }));
    for (const { key } of used.sort((x, y) => y.use - x.use).slice(MAX_TRAITS)) this.levels.delete(key);
  }
}
