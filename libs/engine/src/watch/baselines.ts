import { LEAST_BASELINE_RUNS } from '../comparison/findings.js';
import type { Row } from './channels.js';
import { MEMORY_MS } from './history.js';
import { Contrast, type Judge, type Shift } from './judge.js';
import { type PackedRuns, packRuns, unpackRows } from './packing.js';
import { LINGERING_EVIDENCE } from './recovery.js';
import { type Slice, Track } from './track.js';

const FROZEN_RUNS = 600;
const EARLIER = { baselines: 2, runs: 150 };

export interface BaselinesState {
  pin: PackedRuns | null;
  frozen: PackedRuns | null;
  earlier: { leftAt: number; runs: PackedRuns }[];
  acceptedField: string | null;
}

/** The sets of normal runs that are kept apart from the recent history. */
export class Baselines {
  pin: Track | null;
  acceptedField: string | null;
  /** The automatic baseline, during a change. */
  private frozen: Track | null;
  /** What was normal before each accepted change, the latest first. */
  private earlier: BaselinesState['earlier'];

  constructor(state?: BaselinesState) {
    this.pin = state?.pin ? new Track(unpackRows(state.pin)) : null;
    this.frozen = state?.frozen ? new Track(unpackRows(state.frozen)) : null;
    this.earlier = state?.earlier ?? [];
    this.acceptedField = state?.acceptedField ?? null;
  }

  save(): BaselinesState {
    const { pin, frozen, earlier, acceptedField } = this;
    return { pin: pin && packRuns(pin.rows), frozen: frozen && packRuns(frozen.rows), earlier, acceptedField };
  }

  /** What a change is held against. */
  get normal(): Slice {
    return (this.pin ?? this.frozen!).slice();
  }

  setPin(pin: Track): void {
    this.pin = pin;
    this.frozen = null;
    this.earlier = [];
    this.acceptedField = null;
  }

  freeze(rows: readonly Row[]): void {
    this.frozen = new Track(rows.slice(-FROZEN_RUNS));
  }

  thaw(): Row[] {
    const rows = this.frozen?.rows ?? [];
    this.frozen = null;
    return rows;
  }

  accept(rows: readonly Row[], field: string | null): void {
    if (this.pin) this.pin = new Track(rows);
    else this.remember(this.thaw(), rows.at(-1)!);
    this.acceptedField = field;
  }

  /**
   * If the changed runs are like an earlier baseline, gives its rows and keeps the present ones in its place. A release
   * is noticed within a few runs, too few for a close likeness; if they do differ from it, the watch finds that next.
   */
  rollBack(present: readonly Row[], changed: Slice, { channel, move }: Shift, judge: Judge): Row[] | null {
    const latest = changed.track.rows.at(-1)!;
    this.earlier = this.earlier.filter(({ leftAt }) => latest.run.started_at - leftAt < MEMORY_MS);
    for (const candidate of this.earlier) {
      const track = new Track(unpackRows(candidate.runs));
      const contrast = new Contrast(track.slice(), changed);
      const isNearer = Math.abs(judge.seasonalMove(channel, contrast)) < Math.abs(move) / 2;
      if (!isNearer || judge.shifts(contrast, LINGERING_EVIDENCE).length > 0) continue;
      this.earlier = this.earlier.filter((other) => other !== candidate);
      this.remember(present, latest);
      return track.rows;
    }
    return null;
  }

  private remember(rows: readonly Row[], latest: Row): void {
    if (rows.length < LEAST_BASELINE_RUNS) return;
    const left = { leftAt: latest.run.started_at, runs: packRuns(rows.slice(-EARLIER.runs)) };
    this.earlier = [left, ...this.earlier].slice(0, EARLIER.baselines);
  }
}
