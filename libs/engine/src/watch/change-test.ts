import type { HoldReason } from '@agentdrift/contracts';
import { MIN_BASELINE_RUNS } from '../comparison/findings.js';
import { unitEffect, wanderEffect } from './dependence.js';
import { evidenceBetween, MARGIN, roughEvidence } from './evidence.js';
import { Rhythm } from './rhythm.js';
import { moveWithinSegments } from './segments.js';
import { fromScore, isYesOrNo, type Measure, MEASURES, type Series, type Tail, tailOf, toScore } from './series.js';
import { MAX_EXTREME_SHARE, tailsOf } from './tails.js';
import { type Contrast, momentsOf, moveOf, plainMean, rawMean, recordedRuns, standardError } from './track.js';
import type { Wander } from './wander.js';
import { GROUPINGS } from './units.js';
import { withoutBurst, withoutLeadingUnit } from './leave-out.js';

export const MIN_RECORDED_RUNS = 5;
/** A count, such as tool calls, has to move by one in twenty runs, however small its mean. */
const MIN_COUNT_CHANGE = 0.05;
/** At busy hours the slowest and longest runs grow by more than the typical one. */
const TAIL_STRETCH = 2.5;

/** The test of one series. With no `heldBy`, it has changed. */
export interface Result {
  series: Series;
  /** Of the mean score. */
  move: number;
  /** An upper bound, where the test could stop before it had weighed everything. */
  evidence: number;
  heldBy: HoldReason | null;
}

/** What else decides whether an agent's move is a change. */
export interface Context {
  rhythm: Rhythm;
  wander: Wander;
  /** The field whose mix may shift without it being drift. */
  segmentBy: string | null;
  /** The version field of an accepted change, whose known values may shift in the same way as it rolls out. */
  acceptedField: string | null;
  /** Set while a baseline is pinned: it then takes the place of the dimensions' least changes. */
  driftThreshold: number | null;
}

/** Every measure, the baseline's tails, and every trait of either side. */
function seriesIn({ baseline, current }: Contrast): Series[] {
  const traits = new Map([...baseline.track.traits, ...current.track.traits]);
  return [...MEASURES, ...tailsOf(baseline), ...[...traits.keys()].sort().map((key) => traits.get(key)!.trait)];
}

/** Decides whether a move is a change, and gives the reason when it is not. */
export class ChangeTest {
  /** Once a change has been found, `isConfirming` also counts the moves that are within a margin of the least. */
  constructor(
    readonly context: Context,
    private readonly isConfirming = false,
  ) {}

  get confirming(): ChangeTest {
    return new ChangeTest(this.context, true);
  }

  get withoutRhythm(): ChangeTest {
    return new ChangeTest({ ...this.context, rhythm: new Rhythm() }, this.isConfirming);
  }

  /** The steps are in order of cost, since nearly every test ends at one of the first. */
  run(series: Series, contrast: Contrast, needed: number): Result {
    const [a, b] = [momentsOf(series, contrast.baseline), momentsOf(series, contrast.current)];
    const move = b.mean - a.mean;
    const direction = Math.sign(move);
    let evidence = roughEvidence(series, a, b);
    const held = (heldBy: HoldReason | null): Result => ({ series, move, evidence, heldBy });
    if (Number.isNaN(move)) return held('too_few_runs');

    const least = this.leastMove(series, a.mean, direction);
    const mayBeMasked = this.mayBeMasked(series);
    if (evidence < (mayBeMasked ? MARGIN ** 2 / 2 : needed / 2)) return held('noise');
    if (!mayBeMasked && !this.isLarge(series, direction * move, least, standardError(a, b))) return held('too_small');

    const unusual = direction * move - this.usualMove(series, contrast, direction);
    const unusualShare = (Math.max(0, unusual) / move) ** 2;
    if (!this.isLarge(series, unusual, least, standardError(a, b)))
      return held(this.isLarge(series, direction * move, least, standardError(a, b)) ? 'rhythm' : 'too_small');
    if (series.kind === 'tail' && !this.isCostlyTail(series, contrast)) return held('too_small');

    const wander = this.wanderEffect(series, contrast);
    evidence *= unusualShare / wander;
    if (evidence < needed / 2) return held('noise');
    if (recordedRuns(series, contrast.baseline) < MIN_BASELINE_RUNS) return held('too_few_runs');
    if (recordedRuns(series, contrast.current) < MIN_RECORDED_RUNS) return held('too_few_runs');
    const effect = this.designEffect(series, contrast);
    evidence = (evidenceBetween(series, contrast) * unusualShare) / effect;
    if (evidence < needed) return held(evidence / unusualShare >= needed ? 'rhythm' : 'noise');

    return held(this.otherCause(series, contrast, needed, effect));
  }

  /** Every series that has changed, strongest first. */
  changes(contrast: Contrast, needed: number): Result[] {
    return seriesIn(contrast)
      .map((series) => this.run(series, contrast, needed))
      .filter(({ heldBy }) => heldBy === null)
      .sort((x, y) => y.evidence - x.evidence);
  }

  /** The evidence of a move in one direction, of any size, beyond what the rhythm may account for. */
  evidenceOfMove(series: Series, contrast: Contrast, direction: number): number {
    const move = direction * moveOf(series, contrast);
    const unusual = move > 0 ? move - this.usualMove(series, contrast, direction) : 0;
    if (!(unusual > 0)) return 0;
    return (evidenceBetween(series, contrast) * (unusual / move) ** 2) / this.designEffect(series, contrast);
  }

  wanderEffect(series: Series, contrast: Contrast): number {
    return wanderEffect(this.context.wander.exponentOf(series), contrast);
  }

  /** By how much the runs' resembling each other raises the variance of a move. */
  designEffect(series: Series, contrast: Contrast): number {
    return this.wanderEffect(series, contrast) * unitEffect(series, contrast);
  }

  /** The move of the mean score, less what is usual between those times of day or week. */
  seasonalMove(series: Series, contrast: Contrast): number {
    return moveOf(series, contrast) - this.context.rhythm.typicalMove(series, contrast);
  }

  /** The least move from a mean score that matters, as a positive score. */
  leastMove(series: Series, from: number, direction: number): number {
    if (series.kind === 'trait') return series.family.leastChange(from, direction);
    // A tail's size is judged by what it adds to the mean.
    if (series.kind === 'tail') return 0;
    if (series.per && this.isPinned(series)) return Infinity;
    const level = fromScore(series, from);
    const target = level + direction * this.leastDifference(series, level);
    return target < 0 && !isYesOrNo(series) && level >= 0 ? Infinity : Math.abs(toScore(series, target) - from);
  }

  /** Whether a rise could be partly hidden by the time of day, as when a slowdown comes with the quiet of the night. */
  mayBeMasked(series: Series): boolean {
    return !isYesOrNo(series) && this.context.rhythm.knows(series);
  }

  /** Whether a pinned baseline's threshold decides how large its change must be. */
  isPinned(series: Series): boolean {
    return series.kind === 'measure' && series.signal.floor !== undefined && this.context.driftThreshold !== null;
  }

  /** What else could account for a move that is large and clear. With a unit or a burst left out, half the evidence is still needed. */
  private otherCause(series: Series, contrast: Contrast, needed: number, effect: number): HoldReason | null {
    const move = moveOf(series, contrast);
    const shows = (rest: Contrast | null): boolean =>
      !rest || this.evidenceOfMove(series, rest, Math.sign(move)) >= needed / 2;
    const grouping = GROUPINGS.find((one) => !shows(withoutLeadingUnit(series, contrast, one)));
    if (grouping) return `one_${grouping.name}`;
    if (!shows(withoutBurst(series, contrast, this.context.wander.burstRuns))) return 'one_burst';
    // The weights favour a conversation's first runs, so a move that only they show is one in the mix of young and old.
    const plainMove = plainMean(series, contrast.current) - plainMean(series, contrast.baseline);
    return plainMove / move < 1 / 2 || this.isMixShift(series, contrast, needed * effect) ? 'mix' : null;
  }

  private leastDifference(measure: Measure, level: number): number {
    const { signal } = measure;
    if (this.isPinned(measure)) return this.context.driftThreshold! * Math.max(Math.abs(level), signal.floor!);
    if (signal.kind === 'rate') return signal.leastChange;
    return Math.max(signal.leastChange * Math.abs(level), signal.unit === 'count' ? MIN_COUNT_CHANGE : 0);
  }

  /** Where smaller real moves are to be expected, a move has to pass the least by a margin. */
  private isLarge(series: Series, size: number, least: number, error: number): boolean {
    if (!(size > 0)) return false;
    if (this.isPinned(series)) return size >= least + MARGIN * error;
    if (this.isConfirming) return size >= least - error;
    return size >= least + (series.kind === 'measure' && series.signal.wanders ? MARGIN * error : 0);
  }

  /** How much of a move in one direction the rhythm accounts for. Negative where it hides a part of the move. */
  private usualMove(series: Series, contrast: Contrast, direction: number): number {
    const { rhythm } = this.context;
    if (series.kind !== 'tail') {
      const usual = rhythm.largestMove(series, contrast, direction);
      return usual > 0 || this.mayBeMasked(series) ? usual : 0;
    }
    const growth = TAIL_STRETCH * rhythm.largestMove(series.measure, contrast, 1, series);
    if (!(growth > 0)) return 0;
    const beyond = tailOf(series.measure, series.from * Math.exp(growth));
    return momentsOf(series, contrast.current).mean - momentsOf(beyond, contrast.current).mean;
  }

  /** A tail matters when such runs were rare, and now move the signal's mean by its least change, beyond the rhythm. */
  private isCostlyTail(tail: Tail, contrast: Contrast): boolean {
    const { measure } = tail;
    if (moveOf(tail, contrast) < 0 || momentsOf(tail, contrast.baseline).mean > MAX_EXTREME_SHARE) return false;
    const usual = rawMean(measure, contrast.baseline) * Math.exp(Math.max(0, this.usualMove(measure, contrast, 1)));
    return rawMean(measure, contrast.current) - usual >= this.leastDifference(measure, usual);
  }

  private isMixShift(series: Series, contrast: Contrast, needed: number): boolean {
    const { segmentBy, acceptedField } = this.context;
    return [segmentBy, acceptedField].some((field) => {
      if (field === null) return false;
      const within = moveWithinSegments(series, contrast, field);
      if (field !== segmentBy && !within.allKnown) return false;
      const direction = Math.sign(moveOf(series, contrast));
      const least = this.leastMove(series, momentsOf(series, contrast.baseline).mean, direction);
      return !(direction * within.move > least / 2 && within.evidence >= needed);
    });
  }
}
