import { MIN_BASELINE_RUNS } from '../comparison/findings.js';
import { SUPPORTING_EVIDENCE } from './budget.js';
import type { ChangeTest } from './change-test.js';
import { MEMORY_MS, unpackRows } from './history.js';
import { type PackedRuns, packRuns, PAGE_RUNS } from './packing.js';
import type { Row, Series } from './series.js';
import { type Slice, sliceOf, Track } from './track.js';

/** The one before an accepted change, and the one before that. */
const EARLIER_BASELINES = 2;

export interface BaselinesState {
  pin: PackedRuns | null;
  earlier: { leftAt: number; runs: PackedRuns }[];
  acceptedField: string | null;
}

/** At most `count` of the items, evenly spaced. */
export const spread = <T>(items: readonly T[], count: number): T[] =>
  items.filter((_, at) => at % Math.ceil(items.length / count) === 0);

/** What people have said is normal, by pinning or accepting. */
export class Baselines {
  pin: Track | null;
  acceptedField: string | null;
  /** What was normal before each accepted change, the latest first. */
  private earlier: BaselinesState['earlier'];

  constructor(state?: BaselinesState) {
    this.pin = state?.pin ? new Track(unpackRows(state.pin)) : null;
    this.earlier = state?.earlier ?? [];
    this.acceptedField = state?.acceptedField ?? null;
  }

  save(): BaselinesState {
    const { pin, earlier, acceptedField } = this;
    return { pin: pin && packRuns(pin.rows), earlier, acceptedField };
  }

  setPin(pin: Track): void {
    this.pin = pin;
    this.earlier = [];
    this.acceptedField = null;
  }

  accept(before: readonly Row[], since: readonly Row[], field: string | null): void {
    if (this.pin) this.pin = new Track(since);
    else this.remember(before, since.at(-1)!);
    this.acceptedField = field;
  }

  /**
   * If the changed runs are like an earlier baseline, gives its rows and keeps the present ones in its place. A release
   * is noticed within a few runs, too few for a close likeness; if they do differ from it, the watch finds that next.
   */
  rollBack(present: readonly Row[], current: Slice, series: Series, test: ChangeTest): Row[] | null {
    const latest = current.track.rows.at(-1)!;
    this.earlier = this.earlier.filter(({ leftAt }) => latest.run.started_at - leftAt < MEMORY_MS);
    for (const candidate of this.earlier) {
      const move = test.seasonalMove(series, { baseline: sliceOf(present), current });
      const contrast = { baseline: sliceOf(unpackRows(candidate.runs)), current };
      const isNearer = Math.abs(test.seasonalMove(series, contrast)) < Math.abs(move) / 2;
      if (!isNearer || test.changes(contrast, SUPPORTING_EVIDENCE).length > 0) continue;
      this.earlier = this.earlier.filter((other) => other !== candidate);
      this.remember(present, latest);
      return contrast.baseline.track.rows;
    }
    return null;
  }

  private remember(rows: readonly Row[], latest: Row): void {
    if (rows.length < MIN_BASELINE_RUNS) return;
    const left = { leftAt: latest.run.started_at, runs: packRuns(spread(rows, 2 * PAGE_RUNS)) };
    this.earlier = [left, ...this.earlier].slice(0, EARLIER_BASELINES);
  }
}
