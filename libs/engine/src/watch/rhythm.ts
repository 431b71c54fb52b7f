import { HOUR_MS } from '@agentdrift/contracts';
import { type Channel, MEASURES, ONE, type Row } from './channels.js';

const DAY = { hours: 24, cycles: 7 };
const WEEK = { hours: 168, cycles: 3 };
type Period = typeof DAY;

/** The changed runs may themselves span a weekend, and the cycles are counted back from their start. */
const REMEMBERED_HOURS = WEEK.hours * WEEK.cycles + 48;
const MOST_TRAITS = 100;
const LEAST_TRAIT_SHARE = 0.03;
const RESOLUTION = 10;
/** Of the phases, by hours that had runs. A cycle that began before the history did lacks whole stretches, not odd hours. */
const LEAST_COVERAGE = { whole: 0.25, cut: 0.9 };
const LEAST_AGREEMENT = 0.66;
const PHASE_SAMPLE = 100;

const UNRECORDED = '#';
const ZERO_CODE = 36;
const LARGEST_LEVEL = 25_000;

const TRACED = MEASURES.length;
const MODELLED = TRACED + 1;
const SUMS = MODELLED + 1;

export interface RhythmState {
  /** The hour that is being counted, since 1970. */
  hour: number;
  /** Per channel, its mean score in each hour up to that one, a character each. */
  levels: [key: string, levels: string][];
  /** Of this hour: each measure's runs, the runs with steps and with models, and each measure's sum. */
  counts: number[];
  traits: [key: string, runs: number][];
}

/** The hours in which some runs started, each with its share of them. */
export type Phases = { hour: number; share: number }[];

/** Levels below zero take the codes above the largest level's. */
function spellLevel(score: number): string {
  const size = Math.min(LARGEST_LEVEL, Math.round(Math.abs(score) / RESOLUTION));
  return String.fromCharCode(ZERO_CODE + size + (score < 0 ? LARGEST_LEVEL + 1 : 0));
}

/** NaN where there is none. */
function levelAt(levels: string, at: number): number {
  const code = at >= 0 && at < levels.length ? levels.charCodeAt(at) - ZERO_CODE : -1;
  return code < 0 ? NaN : RESOLUTION * (code > LARGEST_LEVEL ? LARGEST_LEVEL + 1 - code : code);
}

const hourOf = ({ run }: Row): number => Math.floor(run.started_at / HOUR_MS);

export function phasesOf(rows: readonly Row[], from = 0, to = rows.length): Phases {
  const count = Math.min(PHASE_SAMPLE, to - from);
  const phases: Phases = [];
  for (let at = 0; at < count; at++) {
    const hour = hourOf(rows[from + Math.floor(((at + 0.5) * (to - from)) / count)]!);
    if (phases.at(-1)?.hour === hour) phases.at(-1)!.share += 1 / count;
    else phases.push({ hour, share: 1 / count });
  }
  return phases;
}

/** The median, if most cycles agree on its sign; of two middle values the smaller. One odd day is no rhythm. */
function usualOf(moves: number[]): number {
  if (moves.length < 2) return NaN;
  moves.sort((x, y) => x - y);
  const last = moves.length - 1;
  const dissent = Math.floor((1 - LEAST_AGREEMENT) * moves.length);
  if (moves[dissent]! > 0) return moves[last >> 1]!;
  return moves[last - dissent]! < 0 ? moves[moves.length >> 1]! : 0;
}

/** Each channel's level hour by hour over three weeks, which tells what moves are usual at a time of day or week. */
export class Rhythm {
  private hour: number;
  private readonly levels: Map<string, string>;
  private readonly counts: number[];
  private readonly traits: Map<string, number>;

  constructor(state?: RhythmState) {
    this.hour = state?.hour ?? 0;
    this.levels = new Map(state?.levels);
    this.counts = state ? [...state.counts] : Array.from({ length: SUMS + MEASURES.length }, () => 0);
    this.traits = new Map(state?.traits);
  }

  save(): RhythmState {
    return { hour: this.hour, levels: [...this.levels], counts: [...this.counts], traits: [...this.traits] };
  }

  add(row: Row): void {
    const { counts, traits } = this;
    if (hourOf(row) > this.hour) this.startHour(hourOf(row));
    for (let index = 0; index < TRACED; index++) {
      if (Number.isNaN(row.scores[index])) continue;
      counts[index]!++;
      counts[SUMS + index]! += row.scores[index]!;
    }
    counts[TRACED]! += Number(row.run.steps !== null);
    counts[MODELLED]! += Number(row.run.models.length > 0);
    for (const { key } of row.traits) {
      const runs = traits.get(key);
      if (runs !== undefined || traits.size < 3 * MOST_TRAITS) traits.set(key, (runs ?? 0) + 1);
    }
  }

  knows({ key }: Channel): boolean {
    return (this.levels.get(key)?.length ?? 0) > DAY.hours;
  }

  /** The move from the baseline's hours to the current runs' hours that earlier weeks, or else days, have made. */
  usualMove(channel: Channel, baseline: Phases, current: Phases): number {
    return this.move(channel, WEEK, baseline, current, 0, 0) || this.move(channel, DAY, baseline, current, 0, 0) || 0;
  }

  /**
   * The largest usual move in one direction, give or take an hour: habits do not start on the hour, and clocks change.
   * It is negative where every reading of the rhythm pulls the other way.
   */
  largestMove(channel: Channel, baseline: Phases, current: Phases, direction: number): number {
    const slips = [-1, 0, 1].map((slip): [number, number] => [slip, slip]);
    if (baseline.length <= 2 && current[0]!.hour - baseline[0]!.hour <= 1) slips.push([-1, 1]);
    const moves = [DAY, WEEK]
      .flatMap((period) => slips.map((slip) => direction * this.move(channel, period, baseline, current, ...slip)))
      .filter((move) => !Number.isNaN(move));
    return moves.length > 0 ? Math.max(...moves) : 0;
  }

  /** NaN until two cycles have been seen. */
  private move(
    channel: Channel,
    period: Period,
    baseline: Phases,
    current: Phases,
    slipA: number,
    slipB: number,
  ): number {
    const levels = this.levels.get(channel.key) ?? '';
    // Cycles are counted back from the current runs, so that these cannot excuse themselves, but not out of a short history.
    const secondEnd = this.hour - levels.length + 2 * period.hours;
    const end = Math.max(current[0]!.hour - 1, secondEnd <= this.hour ? secondEnd : 0);
    const moves: number[] = [];
    for (let cycle = 1; cycle <= period.cycles && (cycle - 1) * period.hours < levels.length; cycle++) {
      const start = end - cycle * period.hours;
      const move =
        this.meanIn(levels, start, period, current, slipB) - this.meanIn(levels, start, period, baseline, slipA);
      if (!Number.isNaN(move)) moves.push(move);
    }
    return usualOf(moves);
  }

  /** The mean level at the same hours as the phases, within the one cycle from the hour `start`. */
  private meanIn(levels: string, start: number, { hours }: Period, phases: Phases, slip: number): number {
    const first = levels.length - (this.hour - start);
    let weight = 0;
    let sum = 0;
    for (const { hour, share } of phases) {
      const level = levelAt(levels, first + ((((hour + slip - start) % hours) + hours) % hours));
      if (Number.isNaN(level)) continue;
      weight += share;
      sum += share * level;
    }
    return weight >= LEAST_COVERAGE[first < 0 ? 'cut' : 'whole'] ? sum / weight : NaN;
  }

  private startHour(hour: number): void {
    const { counts, traits, levels } = this;
    const runs = levels.get('runs') ?? '';
    const silence = UNRECORDED.repeat(Math.min(REMEMBERED_HOURS, hour - this.hour - 1));
    const record = (key: string, sum: number, count: number, earlier = ''): void => {
      const level = count > 0 ? spellLevel(sum / count) : UNRECORDED;
      levels.set(key, ((levels.get(key) ?? earlier) + level + silence).slice(-REMEMBERED_HOURS));
    };
    for (const { key, index } of MEASURES) {
      if (counts[index]! > 0 || levels.has(key)) record(key, counts[SUMS + index]!, counts[index]!);
    }
    const runsOf = (key: string): number => counts[key.startsWith('model:') ? MODELLED : TRACED]!;
    const common = [...traits.keys()].filter((key) => traits.get(key)! >= LEAST_TRAIT_SHARE * runsOf(key));
    const tracked = [...new Set([...levels.keys(), ...common])].filter((key) => key.includes(':'));
    for (const key of tracked) record(key, ONE * (traits.get(key) ?? 0), runsOf(key), runs);
    // Zero in each hour that had runs: the past of a trait that is seen for the first time.
    if (counts[TRACED]! > 0 || runs) record('runs', 0, counts[TRACED]!);
    this.forgetRarest(tracked);
    this.hour = hour;
    counts.fill(0);
    traits.clear();
  }

  private forgetRarest(keys: string[]): void {
    if (keys.length <= 1.25 * MOST_TRAITS) return;
    const used = keys.map((key) => {
      const levels = this.levels.get(key)!;
      let use = 0;
      for (let at = 0; at < levels.length; at++) use += (levelAt(levels, at) || 0) ** 2;
      return { key, use };
    });
    for (const { key } of used.sort((x, y) => y.use - x.use).slice(MOST_TRAITS)) this.levels.delete(key);
  }
}
