import type { HoldReason } from '@agentdrift/contracts';
import { MIN_BASELINE_RUNS, MIN_CURRENT_RUNS } from '../comparison/findings.js';
import { MIN_SURCHARGE, releaseDiscount, seriesSurcharge, USUAL_WINDOW_RUNS, windowSurcharge } from './budget.js';
import { type ChangeTest, MIN_RECORDED_RUNS, type Result } from './change-test.js';
import { MARGIN, roughEvidence, zOf } from './evidence.js';
import { RECENT_RUNS } from './history.js';
import { PAGE_RUNS } from './packing.js';
import { CANARY_SHARE, hasLabel, type Label, type Release } from './releases.js';
import { MEASURES, type Series, seriesNamed, type Tail } from './series.js';
import { tailsOf, tailsReachedBy } from './tails.js';
import { type Contrast, momentsOf, moveOf, rowsOf, type Slice, sliceOf, type Track } from './track.js';

/** From just over the least current runs, doubling for as long as the recent runs leave a baseline. */
export const WINDOWS = [12, 24, 48, 96, 192, 384, 768];
/** How many looks a window gets while it is renewed. They cost time, and the runs between two of them are delay. */
const LOOKS = { usual: 6, close: 48 };
/** How many series a report names as having come closest. */
const NEAREST = 3;
/** A window that is off by up to √2 keeps 1/√2 of the evidence, so anything above that gets a closer look. */
const PROMISING = Math.SQRT1_2;

/** A series that was tested, and how it fared. */
export interface Candidate extends Result {
  contrast: Contrast;
  needed: number;
  /** Set when it was tested within one version's traffic. */
  canary?: Label;
}

const isDue = (count: number, every: number): boolean => count % Math.ceil(every) === 0;
const marginOf = ({ evidence, needed }: Candidate): number => evidence - needed;

const LATENCY = seriesNamed('latency_ms');

/**
 * One look for a change, after the latest row of a history. The look is partial while runs that started before that row
 * may still be going: the ones that have ended are the short ones, so a change towards shorter runs has to wait.
 */
export class Search {
  /** The change that passes what it needed by the most. */
  best: Candidate | null = null;
  private readonly track: Track;
  private readonly place: number;

  constructor(
    private readonly test: ChangeTest,
    private readonly history: Slice,
    private readonly pin: Track | null,
    private readonly needed: number,
    private readonly isPartial: boolean,
  ) {
    this.track = history.track;
    this.place = this.track.rows.at(-1)!.place;
  }

  /** The latest runs against the runs before them. The windows in `close` came close last time, and get more looks. */
  windows(close: Set<number>): void {
    const { from, to } = this.history;
    for (const length of WINDOWS) {
      const isEager = close.has(length) || to - from < USUAL_WINDOW_RUNS;
      if (!isDue(this.place + 1, isEager ? length / LOOKS.close : Math.max(WINDOWS[1]!, length) / LOOKS.usual))
        continue;
      const split = this.splitFor(length);
      if (split === null) return;
      if (this.window(split)) close.add(length);
      else close.delete(length);
    }
  }

  /** When the latest run is extreme: have such runs become more frequent, at any time or with a release? */
  tails(releases: readonly Release[]): void {
    for (const tail of tailsReachedBy(this.track.rows.at(-1)!, this.pin?.slice() ?? this.history)) {
      const split = this.bestTailSplit(tail);
      if (split !== null)
        this.consider(tail, this.contrastAt(split), this.needed + windowSurcharge(this.history.to - split));
      for (const release of releases) {
        const contrast = this.since(release);
        if (contrast) this.consider(tail, contrast, this.needed - releaseDiscount(release));
      }
    }
  }

  /** The runs since a release against those before it, or a canary's runs against those beside them. */
  release(release: Release): void {
    const { runs, field, value } = release;
    if (!hasLabel(this.track.rows.at(-1)!, release) || runs < MIN_RECORDED_RUNS) return;
    // As often as a window of its length that came close, and less often for a canary, whose runs have to be gathered.
    const isCanary = this.isCanary(release);
    if (!isDue(runs, 2 ** Math.floor(Math.log2(runs / (isCanary ? LOOKS.usual : LOOKS.close))))) return;
    const contrast = isCanary ? this.beside(release) : this.since(release);
    if (!contrast) return;
    const needed = this.needed - releaseDiscount(release);
    for (const series of [...this.screen(contrast, needed), ...(isCanary ? tailsOf(contrast.baseline) : [])])
      this.consider(series, contrast, needed, isCanary ? { field, value } : undefined);
  }

  /** The latest runs against each stretch of the thinned runs, which shows a ramp that is too slow for any window. */
  longAgo(): void {
    const { to } = this.history;
    if (!isDue(this.place + 1, 2 * PAGE_RUNS)) return;
    const current = this.track.slice(to - WINDOWS.at(-2)!);
    for (let from = 0; from + PAGE_RUNS <= to - RECENT_RUNS; from += PAGE_RUNS) {
      const contrast = { baseline: this.track.slice(from, from + PAGE_RUNS), current };
      for (const series of this.screen(contrast, this.needed)) this.consider(series, contrast, this.needed);
    }
  }

  /** Each series that is clearly apart in some window, in the window where it is most so. For reports. */
  nearest(): Candidate[] {
    const nearest = new Map<string, { series: Series; contrast: Contrast; rough: number }>();
    for (const split of WINDOWS.flatMap((length) => this.splitFor(length) ?? [])) {
      const contrast = this.contrastAt(split);
      for (const series of this.track.screen(contrast.baseline, split, 1, true)) {
        const rough = this.roughAt(series, contrast);
        if (rough > (nearest.get(series.key)?.rough ?? 0)) nearest.set(series.key, { series, contrast, rough });
      }
    }
    return [...nearest.values()]
      .sort((x, y) => y.rough - x.rough)
      .slice(0, NEAREST)
      .map(({ series, contrast }) => {
        const candidate = this.consider(
          series,
          contrast,
          this.needed + windowSurcharge(contrast.current.to - contrast.current.from),
        );
        return { ...candidate, evidence: this.test.evidenceOfMove(series, contrast, Math.sign(candidate.move)) };
      })
      .sort((x, y) => marginOf(y) - marginOf(x));
  }

  private get earliestSplit(): number {
    return this.history.from + (this.pin ? 0 : MIN_BASELINE_RUNS);
  }

  /** Null when the history is too short for the window to differ from the next shorter one. */
  private splitFor(length: number): number | null {
    const split = Math.max(this.earliestSplit, this.history.to - length);
    return this.history.to - split >= Math.max(MIN_CURRENT_RUNS, length / 2 + 1) ? split : null;
  }

  private contrastAt(split: number): Contrast {
    const baseline = this.pin?.slice() ?? this.track.slice(this.history.from, split);
    return { baseline, current: this.track.slice(split) };
  }

  private screen({ baseline, current }: Contrast, needed: number): Series[] {
    return current.track.screen(baseline, current.from, zOf(PROMISING * (needed + MIN_SURCHARGE)), true);
  }

  private roughAt(series: Series, { baseline, current }: Contrast): number {
    return roughEvidence(series, momentsOf(series, baseline), momentsOf(series, current));
  }

  /** Says whether any series came close. */
  private window(split: number): boolean {
    const contrast = this.contrastAt(split);
    const length = this.history.to - split;
    const needed = this.needed + windowSurcharge(length);
    const suspects = new Set(this.screen(contrast, needed));
    // A move that the rhythm partly hides is small to look at, so only the longer windows can show it.
    if (length > USUAL_WINDOW_RUNS && MEASURES.some((measure) => this.test.mayBeMasked(measure))) {
      for (const series of this.track.screen(contrast.baseline, split, MARGIN, false))
        if (this.test.mayBeMasked(series)) suspects.add(series);
    }
    let cameClose = false;
    for (const series of suspects) {
      if (!this.isPromising(series, contrast, needed)) continue;
      const best = this.bestSplit(series, length);
      const candidate = this.consider(
        series,
        this.contrastAt(best),
        this.needed + windowSurcharge(this.history.to - best),
      );
      cameClose ||= candidate.evidence >= PROMISING * candidate.needed;
    }
    return cameClose;
  }

  private isPromising(series: Series, contrast: Contrast, needed: number): boolean {
    const move = moveOf(series, contrast);
    const unusual = Math.sign(move) * this.test.seasonalMove(series, contrast);
    const least = this.test.leastMove(series, momentsOf(series, contrast.baseline).mean, Math.sign(move));
    if (!(unusual > PROMISING * least)) return false;
    const evidence = this.roughAt(series, contrast) * (unusual / move) ** 2;
    const bar = PROMISING * (needed + seriesSurcharge(series, contrast));
    return evidence >= bar && evidence / this.test.wanderEffect(series, contrast) >= bar;
  }

  /** Among the splits that are nearer to this window's than to its neighbours'. */
  private bestSplit(series: Series, length: number): number {
    const { to } = this.history;
    const longest = Math.min(to - this.earliestSplit, length * Math.SQRT2);
    let best = { split: to - length, evidence: 0 };
    for (
      let runs = Math.max(MIN_CURRENT_RUNS, Math.ceil(length / Math.SQRT2));
      runs <= longest;
      runs += Math.ceil(length / LOOKS.close)
    ) {
      const evidence = this.roughAt(series, this.contrastAt(to - runs));
      if (evidence > best.evidence) best = { split: to - runs, evidence };
    }
    return best.split;
  }

  /** A rise in a tail begins with a run that is in it. Null when no split is promising. */
  private bestTailSplit(tail: Tail): number | null {
    const { from, to } = this.history;
    const scores = this.track.scores(tail);
    const [all, pinned] = [momentsOf(tail, this.history), this.pin && momentsOf(tail, this.pin.slice())];
    const runsPerRow = all.n / (to - from);
    let best = { split: null as number | null, evidence: PROMISING * this.needed };
    for (let at = to - 1, hits = 0; at >= Math.max(this.earliestSplit, to - RECENT_RUNS); at--) {
      if (scores[at] !== 1) continue;
      hits++;
      const split = Math.min(at, to - MIN_CURRENT_RUNS);
      const b = { n: (to - split) * runsPerRow, mean: hits / (to - split), variance: 0 };
      const a = pinned ?? {
        n: all.n - b.n,
        mean: Math.max(0, all.mean * all.n - b.mean * b.n) / (all.n - b.n),
        variance: 0,
      };
      const evidence = b.mean > a.mean && split >= this.earliestSplit ? roughEvidence(tail, a, b) : 0;
      if (evidence > best.evidence) best = { split, evidence };
    }
    return best.split;
  }

  private isCanary({ runs, place }: Release): boolean {
    return runs < CANARY_SHARE * (this.place - place + 1);
  }

  private since(release: Release): Contrast | null {
    const split = this.track.indexOf(release.place);
    const isTestable = split >= this.earliestSplit && this.history.to - split >= MIN_CURRENT_RUNS;
    return isTestable && !this.isCanary(release) ? this.contrastAt(split) : null;
  }

  private beside(release: Release): Contrast | null {
    const rows = rowsOf(this.history);
    const labelled = rows.filter((row) => hasLabel(row, release));
    const others = rows.filter((row) => !hasLabel(row, release));
    // A value that came with the first runs is a standing split, unless one start time left their order to chance.
    const standing = release.place < MIN_BASELINE_RUNS;
    const tied = rows[0]!.run.started_at === rows.at(-1)!.run.started_at && labelled.length < others.length;
    if ((standing && !tied) || labelled.length < MIN_RECORDED_RUNS) return null;
    return { baseline: this.pin?.slice() ?? sliceOf(others.slice(-RECENT_RUNS / 2)), current: sliceOf(labelled) };
  }

  private consider(series: Series, contrast: Contrast, usual: number, canary?: Label): Candidate {
    const needed = usual + seriesSurcharge(series, contrast);
    const result = this.test.run(series, contrast, needed);
    const mustWait = this.isPartial && moveOf(LATENCY, contrast) < 0;
    const heldBy: HoldReason | null = result.heldBy ?? (mustWait ? 'still_running' : null);
    const candidate = { ...result, heldBy, contrast, needed, canary };
    const { best } = this;
    const lead = best ? marginOf(candidate) - marginOf(best) : 1;
    if (!heldBy && (lead > 0 || (lead === 0 && series.key < best!.series.key))) this.best = candidate;
    return candidate;
  }
}
