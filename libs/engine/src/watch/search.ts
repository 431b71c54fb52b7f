import { LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { channelSurcharge, releaseDiscount, windowSurcharge } from './budget.js';
import { type Channel, channelNamed, type Measure, TAIL_MEASURES, type Tail, tailOf } from './channels.js';
import { proportionEvidence, roughEvidence } from './evidence.js';
import { Contrast, type Judge, LEAST_MASKED_EVIDENCE, type Shift } from './judge.js';
import { type PlacedRun, readRows } from './packing.js';
import { hasLabel, type Label, type Release } from './releases.js';
import { meanOf, rowsOf, scoreAt, type Slice, sumsOf, Track } from './track.js';

const WINDOWS = [12, 24, 48, 96, 192, 384, 768];
/** Below this many runs, every run gets a look. */
const YOUNG_RUNS = 60;
const LEAST_MASKED_RUNS = 96;
const LEAST_CANARY_RUNS = 5;
/** A window that is off by up to √2 keeps this share of the evidence, so anything above it gets a closer look. */
const PROMISING = 0.65;
/** Against only the runs just before, a change shows even while the time of day pulls the other way. */
const NEAR_BASELINE_RUNS = 160;
const TAIL = { deviations: 2, slack: [0, 200, 500] };
/** A release with less of the traffic than this is a canary, and is held against the runs beside it. */
export const CANARY_SHARE = 0.8;
const MOST_CONTROL_RUNS = 600;
const LONG_AGO = { everyRuns: 500, baselineRuns: 100, currentRuns: 400 };

export interface Change extends Shift {
  contrast: Contrast;
  /** By how much the evidence passes what it needed. */
  margin: number;
  /** Set when the change was found within one version's traffic. */
  canary?: Label;
}

const runsPerLook = (releaseRuns: number): number => (releaseRuns < 100 ? 1 : 8);
const isLooked = (count: number, every: number): boolean => count % every === 0;

const LATENCY = channelNamed('latency_ms');
const isFaster = ({ baseline, current }: Contrast): boolean =>
  meanOf(sumsOf(LATENCY, current)) < meanOf(sumsOf(LATENCY, baseline));

/**
 * One look for a change, after the latest row of a history. The look is partial while runs that started before that row
 * may still be going: the ones that have ended are the short ones, so a change towards shorter runs has to wait.
 */
export class Search {
  best: Change | null = null;
  private readonly track: Track;
  private readonly place: number;

  constructor(
    private readonly judge: Judge,
    private readonly history: Slice,
    private readonly pin: Track | null,
    private readonly leastEvidence: number,
    private readonly isPartial: boolean,
  ) {
    this.track = history.track;
    this.place = this.track.rows.at(-1)!.place;
  }

  /**
   * The latest runs, in windows of doubling length, against the runs before them. A window gets a look when a sixth of
   * it is new, or much sooner while it is among those that came `close`.
   */
  windows(close: Set<number>): void {
    const { from, to } = this.history;
    for (const length of WINDOWS) {
      const every = close.has(length) || to - from < YOUNG_RUNS ? Math.ceil(length / 96) : Math.max(4, length / 6);
      if (!isLooked(this.place + 1, every)) continue;
      const split = Math.max(this.earliestSplit, to - length);
      if (to - split < Math.max(LEAST_CURRENT_RUNS, length / 2 + 1)) return;
      const hasNear = !this.pin && split - from >= 2 * NEAR_BASELINE_RUNS && length <= 1.5 * NEAR_BASELINE_RUNS;
      const cameClose = [this.window(split, Infinity), hasNear && this.window(split, NEAR_BASELINE_RUNS)].includes(
        true,
      );
      if (cameClose) close.add(length);
      else close.delete(length);
    }
  }

  /** When the latest run is extreme: have such runs become more frequent? They barely move a mean of logarithms. */
  tails(): void {
    for (const measure of TAIL_MEASURES) {
      const extreme = scoreAt(measure, this.pin?.slice() ?? this.history, TAIL.deviations);
      const score = this.track.rows.at(-1)!.scores[measure.index]!;
      if (!(score > extreme)) continue;
      const { rows } = this.track;
      const extremes: number[] = [];
      for (let at = this.history.from; at < rows.length; at++)
        if (rows[at]!.scores[measure.index]! > extreme) extremes.push(at);
      for (const slack of TAIL.slack) if (score - slack > extreme) this.tail(measure, score - slack, extremes);
    }
  }

  release(release: Release): void {
    const { runs, place } = release;
    const latest = this.track.rows.at(-1)!;
    if (runs < LEAST_CANARY_RUNS || !hasLabel(latest, release)) return;
    const least = this.leastEvidence - releaseDiscount(release);
    if (runs < CANARY_SHARE * (latest.place - place + 1)) {
      if (isLooked(runs, 2 ** Math.max(0, Math.floor(Math.log2(runs) - 3)))) this.canary(release, least);
    } else if (isLooked(runs, runsPerLook(runs))) {
      const split = this.track.indexOf(place);
      if (split < this.earliestSplit || this.history.to - split < LEAST_CURRENT_RUNS) return;
      const contrast = this.contrastAt(split, Infinity);
      for (const channel of this.promising(contrast, least)) this.consider(channel, contrast, least);
      for (const tail of contrast.tails) if (this.reachedLately(tail, runs)) this.consider(tail, contrast, least);
    }
  }

  /** The latest runs against ever older stretches of a thinned history, which shows a ramp too slow for any window. */
  longAgo(archive: readonly PlacedRun[]): void {
    if (!isLooked(this.place + 1, LONG_AGO.everyRuns) || this.history.to < LONG_AGO.currentRuns) return;
    const old = new Track(readRows(archive));
    const current = this.track.slice(this.history.to - LONG_AGO.currentRuns);
    for (let from = 0; from + LONG_AGO.baselineRuns / 2 <= old.length; from += LONG_AGO.baselineRuns) {
      const contrast = new Contrast(old.slice(from, Math.min(old.length, from + LONG_AGO.baselineRuns)), current);
      for (const channel of this.promising(contrast, this.leastEvidence))
        this.consider(channel, contrast, this.leastEvidence);
    }
  }

  private get earliestSplit(): number {
    return this.history.from + (this.pin ? 0 : LEAST_BASELINE_RUNS);
  }

  private promising({ baseline, current }: Contrast, least: number, amountsOnly = false): Channel[] {
    return this.track.outstanding(baseline, current.from, Math.sqrt(2 * PROMISING * least), amountsOnly);
  }

  private baselineAt(split: number, runs: number): Slice {
    return this.pin?.slice() ?? this.track.slice(Math.max(this.history.from, split - runs), split);
  }

  private contrastAt(split: number, baselineRuns: number): Contrast {
    return new Contrast(this.baselineAt(split, baselineRuns), this.track.slice(split));
  }

  /** Says whether any channel came close. */
  private window(split: number, baselineRuns: number): boolean {
    let cameClose = false;
    const coarse = this.contrastAt(split, baselineRuns);
    const length = this.history.to - split;
    const least = this.leastEvidence + windowSurcharge(length);
    const channels = this.promising(coarse, least - 1, baselineRuns !== Infinity);
    if (length >= LEAST_MASKED_RUNS && TAIL_MEASURES.some((measure) => this.judge.mayBeMasked(measure))) {
      channels.push(
        ...this.promising(coarse, LEAST_MASKED_EVIDENCE / PROMISING, true).filter(
          (channel) => !channels.includes(channel),
        ),
      );
    }
    for (const channel of channels) {
      const promise = this.judge.promise(channel, coarse, PROMISING);
      if (promise === 0 || promise < PROMISING * (least + channelSurcharge(channel, coarse.baseline, coarse.current)))
        continue;
      cameClose = true;
      this.considerSplit(channel, this.bestSplit(channel, length, baselineRuns), baselineRuns);
    }
    return cameClose;
  }

  private considerSplit(channel: Channel, split: number, baselineRuns: number): void {
    const least = this.leastEvidence + windowSurcharge(this.history.to - split);
    this.consider(channel, this.contrastAt(split, baselineRuns), least);
  }

  private bestSplit(channel: Channel, length: number, baselineRuns: number): number {
    const { to } = this.history;
    const longest = Math.min(to - this.earliestSplit, length * 1.5);
    let best = { split: to - length, evidence: 0 };
    for (
      let runs = Math.max(LEAST_CURRENT_RUNS, Math.ceil(length / 1.5));
      runs <= longest;
      runs += Math.ceil(length / 48)
    ) {
      const a = sumsOf(channel, this.baselineAt(to - runs, baselineRuns));
      const evidence = roughEvidence(channel, a, this.track.sums(channel, to - runs, to));
      if (evidence > best.evidence) best = { split: to - runs, evidence };
    }
    return best.split;
  }

  private tail(measure: Measure, from: number, extremes: readonly number[]): void {
    const { rows } = this.track;
    const { to } = this.history;
    const hits = extremes.filter((at) => rows[at]!.scores[measure.index]! >= from);
    const pinned = this.pin?.rows.filter(({ scores }) => scores[measure.index]! >= from).length;
    let best = { split: 0, evidence: PROMISING * this.leastEvidence };
    hits.forEach((hit, earlier) => {
      const split = Math.min(hit, to - LEAST_CURRENT_RUNS);
      if (split < this.earliestSplit) return;
      const [hitsBefore, before] = [pinned ?? earlier, this.pin?.length ?? split - this.history.from];
      const [hitsAfter, after] = [hits.length - earlier, to - split];
      const evidence =
        hitsAfter / after > hitsBefore / before ? proportionEvidence(hitsBefore, before, hitsAfter, after) : 0;
      if (evidence > best.evidence) best = { split, evidence };
    });
    if (best.evidence > PROMISING * this.leastEvidence) {
      this.considerSplit(tailOf(measure, from), best.split, Infinity);
    }
  }

  private reachedLately(tail: Tail, releaseRuns: number): boolean {
    return this.track.sums(tail, this.history.to - runsPerLook(releaseRuns), this.history.to).sum > 0;
  }

  private canary(release: Release, least: number): void {
    const rows = rowsOf(this.history);
    const labelled = rows.filter((row) => hasLabel(row, release));
    const others = rows.filter((row) => !hasLabel(row, release));
    // A value that came with the first runs is a standing split, unless one start time left their order to chance.
    const standing = release.place < LEAST_BASELINE_RUNS;
    const tied = rows[0]!.run.started_at === rows.at(-1)!.run.started_at && labelled.length < others.length;
    if ((standing && !tied) || labelled.length < LEAST_CANARY_RUNS) return;
    const control = this.pin ?? new Track(others.slice(-MOST_CONTROL_RUNS));
    const contrast = new Contrast(control.slice(), new Track(labelled).slice());
    const { field, value } = release;
    const channels = contrast.current.track.outstanding(contrast.baseline, 0, Math.sqrt(least), false);
    for (const channel of [...channels, ...contrast.tails]) this.consider(channel, contrast, least, { field, value });
  }

  private consider(channel: Channel, contrast: Contrast, least: number, canary?: Label): void {
    const needed = least + channelSurcharge(channel, contrast.baseline, contrast.current);
    const shift = this.judge.shift(channel, contrast, needed);
    if (!shift || (this.isPartial && isFaster(contrast))) return;
    const margin = shift.evidence - needed;
    const { best } = this;
    if (!best || margin > best.margin || (margin === best.margin && channel.key < best.channel.key)) {
      this.best = { ...shift, contrast, margin, canary };
    }
  }
}
