import { HOUR_MS } from '@agentdrift/contracts';
import { type Channel, MEASURES, ONE, type Row } from './channels.js';
import type { Slice } from './track.js';

const DAY = { hours: 24, cycles: 7 };
const WEEK = { hours: 168, cycles: 3 };
type Period = typeof DAY;

/** The changed runs may themselves span a weekend, and the cycles are counted back from their start. */
const REMEMBERED_HOURS = WEEK.hours * WEEK.cycles + 48;
const MOST_TRAITS = 32;
const LEAST_TRAIT_SHARE = 0.1;
const RESOLUTION = 10;
const LEAST_COVERAGE = 0.25;
const LEAST_AGREEMENT = 0.7;

export interface RhythmState {
  /** The hours that had runs, since 1970. */
  hours: number[];
  /** Per channel, its mean score in each of those hours. */
  levels: [key: string, levels: (number | null)[]][];
  hour: number;
  tally: [key: string, sum: number][];
  counts: number[];
}

/** The share of a slice's runs that started in each hour of the week. */
export interface Phases {
  shares: Float64Array;
  firstHour: number;
  spanHours: number;
}

const hourOf = ({ run }: Row): number => Math.floor(run.started_at / HOUR_MS);

export function phasesOf({ track, from, to }: Slice): Phases {
  const shares = new Float64Array(WEEK.hours);
  for (let at = from; at < to; at++) shares[hourOf(track.rows[at]!) % WEEK.hours]! += 1 / (to - from);
  const [first, last] = [track.rows[from]!, track.rows[to - 1]!];
  return { shares, firstHour: hourOf(first), spanHours: (last.run.started_at - first.run.started_at) / HOUR_MS };
}

/** The median, if most cycles agree on its sign; of two middle values the smaller. One odd day is no rhythm. */
function usualOf(moves: number[]): number {
  moves.sort((x, y) => x - y);
  const agreeing = Math.max(2, LEAST_AGREEMENT * moves.length);
  if (moves.filter((move) => move > 0).length >= agreeing) return moves[(moves.length - 1) >> 1]!;
  return moves.filter((move) => move < 0).length >= agreeing ? moves[moves.length >> 1]! : 0;
}

const TRACED = MEASURES.length;
const MODELLED = TRACED + 1;

/** Each channel's level hour by hour over three weeks, which tells what moves are usual at a time of day or week. */
export class Rhythm {
  private readonly hours: number[];
  private readonly levels: Map<string, (number | null)[]>;
  private hour: number;
  private readonly tally: Map<string, number>;
  /** Of this hour: each measure's runs, then the runs with steps and with models, then each measure's sum. */
  private readonly counts: number[];

  constructor(state?: RhythmState) {
    this.hours = [...(state?.hours ?? [])];
    this.levels = new Map(state?.levels.map(([key, levels]) => [key, [...levels]]));
    this.hour = state?.hour ?? 0;
    this.tally = new Map(state?.tally);
    this.counts = state ? [...state.counts] : Array.from({ length: 2 * MEASURES.length + 2 }, () => 0);
  }

  save(): RhythmState {
    const levels = [...this.levels].map(([key, values]): RhythmState['levels'][number] => [key, [...values]]);
    return { hours: [...this.hours], levels, hour: this.hour, tally: [...this.tally], counts: [...this.counts] };
  }

  add(row: Row): void {
    const { counts, tally } = this;
    if (hourOf(row) > this.hour) this.startHour(hourOf(row));
    for (let index = 0; index < TRACED; index++) {
      if (Number.isNaN(row.scores[index])) continue;
      counts[index]!++;
      counts[MODELLED + 1 + index]! += row.scores[index]!;
    }
    counts[TRACED]! += Number(row.run.steps !== null);
    counts[MODELLED]! += Number(row.run.models.length > 0);
    for (const { key } of row.traits) {
      const runs = tally.get(key);
      if (runs !== undefined || tally.size < 10 * MOST_TRAITS) tally.set(key, (runs ?? 0) + 1);
    }
  }

  /** The move from the baseline's hours to the current runs' hours that earlier weeks, or else days, have made. */
  usualMove(channel: Channel, baseline: Phases, current: Phases): number {
    return this.move(channel, WEEK, baseline, current, [0, 0]) || this.move(channel, DAY, baseline, current, [0, 0]);
  }

  /** The largest usual move in one direction, give or take an hour: habits do not start on the hour, and clocks change. */
  largestMove(channel: Channel, baseline: Phases, current: Phases, direction: number): number {
    const slips: [number, number][] = [[0, 0], [1, 1], [-1, -1]]; // prettier-ignore
    if (baseline.spanHours < 1) slips.push([-1, 1]);
    let largest = 0;
    for (const period of [DAY, WEEK]) {
      for (const slip of slips)
        largest = Math.max(largest, direction * this.move(channel, period, baseline, current, slip));
    }
    return largest;
  }

  knows(channel: Channel): boolean {
    return this.hour - (this.hours[0] ?? Infinity) > DAY.hours && this.levels.has(channel.key);
  }

  private move(channel: Channel, period: Period, baseline: Phases, current: Phases, slip: [number, number]): number {
    const levels = this.levels.get(channel.key);
    if (!levels || current.firstHour - this.hours[0]! <= period.hours) return 0;
    const a = this.cycleMeans(levels, period, baseline, slip[0], current.firstHour - 1);
    const b = this.cycleMeans(levels, period, current, slip[1], current.firstHour - 1);
    return RESOLUTION * usualOf(b.map((mean, cycle) => mean - a[cycle]!).filter((move) => !Number.isNaN(move)));
  }

  /** For each whole cycle before `end`, the mean level of the hours that match the phases. */
  private cycleMeans(
    levels: (number | null)[],
    period: Period,
    { shares }: Phases,
    slip: number,
    end: number,
  ): number[] {
    const weights = new Float64Array(period.hours);
    for (let hour = 0; hour < WEEK.hours; hour++) weights[(hour + slip + WEEK.hours) % period.hours]! += shares[hour]!;
    const sums = Array.from({ length: period.cycles }, () => ({ weight: 0, level: 0 }));
    for (let at = this.hours.length - 1; at >= 0; at--) {
      const hour = this.hours[at]!;
      const cycle = Math.floor((end - 1 - hour) / period.hours);
      if (cycle >= period.cycles) break;
      if (cycle < 0 || levels[at] === null) continue;
      sums[cycle]!.weight += weights[hour % period.hours]!;
      sums[cycle]!.level += weights[hour % period.hours]! * levels[at]!;
    }
    return sums.map(({ weight, level }) => (weight >= LEAST_COVERAGE ? level / weight : NaN));
  }

  private startHour(hour: number): void {
    if (this.hour > 0) this.closeHour();
    this.hour = hour;
    this.counts.fill(0);
    this.tally.clear();
    const expired = this.hours.filter((old) => old < hour - REMEMBERED_HOURS).length;
    this.hours.splice(0, expired);
    for (const levels of this.levels.values()) levels.splice(0, expired);
  }

  private closeHour(): void {
    const { counts, tally, levels } = this;
    const record = (key: string, sum: number, runs: number, earlier: number | null): void => {
      if (!levels.has(key)) levels.set(key, this.hours.map(() => earlier)); // prettier-ignore
      levels.get(key)!.push(runs > 0 ? Math.round(sum / runs / RESOLUTION) : null);
    };
    for (const { key, index } of MEASURES) {
      if (counts[index]! > 0 || levels.has(key)) record(key, counts[MODELLED + 1 + index]!, counts[index]!, null);
    }
    const runsOf = (key: string): number => counts[key.startsWith('model:') ? MODELLED : TRACED]!;
    const common = [...tally.keys()].filter((key) => tally.get(key)! >= LEAST_TRAIT_SHARE * runsOf(key));
    const traits = [...new Set([...levels.keys(), ...common])].filter((key) => key.includes(':'));
    for (const key of traits) record(key, ONE * (tally.get(key) ?? 0), runsOf(key), 0);
    this.hours.push(this.hour);
    if (traits.length <= MOST_TRAITS) return;
    const used = traits.map((key) => ({ key, use: levels.get(key)!.reduce<number>((sum, x) => sum + (x ?? 0), 0) }));
    for (const { key } of used.sort((x, y) => y.use - x.use).slice(MOST_TRAITS)) levels.delete(key);
  }
}
