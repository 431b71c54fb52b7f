import { LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { discount, surcharge } from './budget.js';
import { type Channel, isYesOrNo, type Measure, MEASURES, tailOf } from './channels.js';
import { proportionEvidence, roughEvidence } from './evidence.js';
import { Contrast, type Judge, type Shift } from './judge.js';
import { hasLabel, type Label, type Release } from './releases.js';
import { meanOf, pooledVariance, rowsOf, type Slice, sumsOf, Track } from './track.js';

const WINDOWS = [12, 24, 48, 96, 192, 384, 768];
/** A window that is off by up to √2 keeps this share of the evidence, so anything above it gets a closer look. */
const PROMISING = 0.65;
/** Against only the runs just before, a change shows even while the time of day pulls the other way. */
const NEAR_BASELINE_RUNS = 160;
const LEAST_TRAIT_RUNS = 3;
const TAIL = { deviations: 2, slack: [0, 200, 500] };
const TAIL_MEASURES = MEASURES.filter(({ key }) => ['steps', 'latency_ms', 'output_tokens', 'cost_usd'].includes(key));
/** A release with less of the traffic than this is a canary, and is held against the runs beside it. */
export const CANARY_SHARE = 0.8;
const MOST_CONTROL_RUNS = 600;
const LONG_AGO = { everyRuns: 250, baselineRuns: 150, currentRuns: 400 };

export interface Change extends Shift {
  contrast: Contrast;
  /** By how much the evidence passes what it needed. */
  margin: number;
  /** Set when the change was found within one version's traffic. */
  canary?: Label;
}

const isLooked = (count: number, every: number): boolean => count % every === 0;

/** One look for a change, after the latest row of a history. */
export class Search {
  best: Change | null = null;
  /** Whether a short window came near, so that the next run deserves a look too. */
  close = false;
  private readonly track: Track;
  private readonly place: number;
  private tested?: Channel[];

  constructor(
    private readonly judge: Judge,
    private readonly history: Slice,
    private readonly pin: Track | null,
    private readonly leastEvidence: number,
  ) {
    this.track = history.track;
    this.place = this.track.rows.at(-1)!.place;
  }

  /** The latest runs, in windows of doubling length, against the runs before them. Longer ones move slower. */
  windows(eager: boolean): void {
    for (const length of WINDOWS) {
      if (!isLooked(this.place + 1, eager && length <= 48 ? 1 : Math.max(4, length / 12))) continue;
      const split = Math.max(this.earliestSplit, this.history.to - length);
      if (this.history.to - split < Math.max(LEAST_CURRENT_RUNS, length / 2 + 1)) return;
      this.window(split, Infinity, this.channels);
      if (this.pin || split - this.history.from < 2 * NEAR_BASELINE_RUNS || length > NEAR_BASELINE_RUNS * 1.5) continue;
      this.window(
        split,
        NEAR_BASELINE_RUNS,
        this.channels.filter((channel) => !isYesOrNo(channel)),
      );
    }
  }

  /** When the latest run is extreme: have such runs become more frequent? They barely move a mean of logarithms. */
  tails(): void {
    for (const measure of TAIL_MEASURES) {
      const all = sumsOf(measure, this.pin?.slice() ?? this.history);
      const extreme = meanOf(all) + TAIL.deviations * Math.sqrt(pooledVariance(all, all));
      const score = this.track.rows.at(-1)!.scores[measure.index]!;
      for (const slack of TAIL.slack) if (score - slack > extreme) this.tail(measure, score - slack);
    }
  }

  release(release: Release, eager: boolean): void {
    const { runs, place } = release;
    const latest = this.track.rows.at(-1)!;
    if (runs < LEAST_CURRENT_RUNS || !hasLabel(latest, release)) return;
    const least = this.leastEvidence - discount(release);
    if (runs < CANARY_SHARE * (latest.place - place + 1)) {
      if (isLooked(runs, 2 ** Math.floor(Math.log2(runs) - 2))) this.canary(release, least);
    } else if (isLooked(runs, eager ? 1 : runs < 100 ? 2 : 8)) {
      const split = this.track.indexOf(place);
      if (split < this.earliestSplit || this.history.to - split < LEAST_CURRENT_RUNS) return;
      const contrast = this.contrastAt(split, Infinity);
      for (const channel of this.channels) this.consider(channel, contrast, least);
      for (const measure of TAIL_MEASURES) this.consider(this.tailBeyond(measure, contrast.baseline), contrast, least);
    }
  }

  /** The latest runs against ever older stretches of a thinned history, which shows a ramp too slow for any window. */
  longAgo(archive: Track['rows']): void {
    if (!isLooked(this.place + 1, LONG_AGO.everyRuns) || this.history.to < LONG_AGO.currentRuns) return;
    const old = new Track(archive);
    const current = this.track.slice(this.history.to - LONG_AGO.currentRuns);
    for (let from = 0; from + LONG_AGO.baselineRuns / 2 <= old.length; from += LONG_AGO.baselineRuns) {
      const contrast = new Contrast(old.slice(from, Math.min(old.length, from + LONG_AGO.baselineRuns)), current);
      for (const channel of this.channels) this.consider(channel, contrast, this.leastEvidence);
    }
  }

  private get earliestSplit(): number {
    return this.history.from + (this.pin ? 0 : LEAST_BASELINE_RUNS);
  }

  private get channels(): Channel[] {
    if (this.tested) return this.tested;
    const channels: Channel[] = MEASURES.filter((measure) => sumsOf(measure, this.history).n > 0);
    for (const { trait, at } of this.track.traits.values()) if (at.length >= LEAST_TRAIT_RUNS) channels.push(trait);
    for (const [key, { trait }] of this.pin?.traits ?? []) {
      if ((this.track.traits.get(key)?.at.length ?? 0) < LEAST_TRAIT_RUNS) channels.push(trait);
    }
    return (this.tested = channels);
  }

  private baselineAt(split: number, runs: number): Slice {
    return this.pin?.slice() ?? this.track.slice(Math.max(this.history.from, split - runs), split);
  }

  private contrastAt(split: number, baselineRuns: number): Contrast {
    return new Contrast(this.baselineAt(split, baselineRuns), this.track.slice(split));
  }

  private window(split: number, baselineRuns: number, channels: readonly Channel[]): void {
    const coarse = this.contrastAt(split, baselineRuns);
    const length = this.history.to - split;
    for (const channel of channels) {
      const promising = PROMISING * this.leastEvidence;
      const [a, b] = [sumsOf(channel, coarse.baseline), sumsOf(channel, coarse.current)];
      if (roughEvidence(channel, a, b, promising) < promising) continue;
      if (!this.judge.couldMatter(channel, coarse, PROMISING)) continue;
      this.close ||= length <= 48;
      this.consider(
        channel,
        this.contrastAt(this.bestSplit(channel, length, baselineRuns), baselineRuns),
        this.leastEvidence,
      );
    }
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

  private tail(measure: Measure, from: number): void {
    const { rows } = this.track;
    const { to } = this.history;
    const hits: number[] = [];
    for (let at = this.history.from; at < to; at++) if (rows[at]!.scores[measure.index]! >= from) hits.push(at);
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
      this.consider(tailOf(measure, from), this.contrastAt(best.split, Infinity), this.leastEvidence);
    }
  }

  private tailBeyond(measure: Measure, baseline: Slice): Channel {
    const all = sumsOf(measure, baseline);
    return tailOf(measure, Math.round(meanOf(all) + 3 * Math.sqrt(pooledVariance(all, all))));
  }

  private canary(release: Release, least: number): void {
    const rows = rowsOf(this.history);
    const labelled = rows.filter((row) => hasLabel(row, release));
    const others = rows.filter((row) => !hasLabel(row, release));
    // A value that came with the first runs is a standing split, unless one start time left their order to chance.
    const standing = release.place < LEAST_BASELINE_RUNS;
    const tied = rows[0]!.run.started_at === rows.at(-1)!.run.started_at && labelled.length < others.length;
    if ((standing && !tied) || labelled.length < LEAST_CURRENT_RUNS) return;
    const control = this.pin ?? new Track(others.slice(-MOST_CONTROL_RUNS));
    const contrast = new Contrast(control.slice(), new Track(labelled).slice());
    const { field, value } = release;
    for (const channel of contrast.channels) this.consider(channel, contrast, least, { field, value });
  }

  private consider(channel: Channel, contrast: Contrast, least: number, canary?: Label): void {
    const needed = least + surcharge(channel, this.track);
    const shift = this.judge.shift(channel, contrast, needed);
    if (!shift) return;
    const margin = shift.evidence - needed;
    const { best } = this;
    if (!best || margin > best.margin || (margin === best.margin && channel.key < best.channel.key)) {
      this.best = { ...shift, contrast, margin, canary };
    }
  }
}
