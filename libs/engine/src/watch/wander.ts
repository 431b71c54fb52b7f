import { CHANCE_DEVIATIONS, MARGIN } from './evidence.js';
import type { Rhythm } from './rhythm.js';
import { isTraitKey, MEASURES, scoreOf, type Series, seriesNamed } from './series.js';
import { type Contrast, moveOf, ROUNDING, type Track } from './track.js';

// With no ids to tell conversations and users apart, their bursts show as wander: the mean of n neighbouring runs varies
// n^w times as much as that of independent runs would (Smith, 1938). The exponent w is learnt from how much adjacent
// blocks of runs differ (Allan, 1966), which a slow trend barely disturbs.

/** Short blocks are learnt from soonest. Long ones show conversations that overlap, whose neighbouring runs are not alike. */
const BLOCK_RUNS = [4, 16, 64, 256];
/** From this length on, blocks are precise enough to show the slope of a daily rhythm, which is taken out. */
const RHYTHM_BLOCK_RUNS = BLOCK_RUNS[2]!;
/** Older runs count less by a factor of e for each so many that follow: a tenth of the runs that the budget is set in. */
const MEMORY_RUNS = 10_000;
/** A unit with this share of the history is a regular. Its runs stand alone here, or a service account would hide all wander. */
const REGULAR_SHARE = 0.1;

const CHANCE_RATIO = CHANCE_DEVIATIONS ** 2;
const STEPS = seriesNamed('steps');
/** It bounds the cost of learning. */
const MAX_TOOLS = 16;

/** What the pairs of adjacent blocks of one length have shown. A pair's ratio is 1 on average, if runs are independent. */
interface Ratios {
  sum: number;
  pairs: number;
  /** The latest two wait outside the sum: a step spans two pairs, and must not excuse itself while it is new. */
  latest: number[];
}

/** By the series' key, and then by block length. */
export type WanderState = [key: string, ratios: Ratios[]][];

/** For the rows from `from` on: a number that the runs of one passing unit share. */
function clustersOf(track: Track, from: number): number[] {
  const clusters: number[] = [];
  for (let at = from; at < track.length; at++) {
    const units = track.units.find(
      ({ ofRun, counts }) => ofRun[at]! >= 0 && counts[ofRun[at]!]! < REGULAR_SHARE * track.length,
    );
    clusters.push((units ? units.ofRun.indexOf(units.ofRun[at]!, from) : at) - from);
  }
  return clusters;
}

/** The squared difference of the latest two blocks' means, over its expectation if clusters are independent. */
function ratioOf(series: Series, track: Track, clusters: readonly number[]): number {
  const rows = track.rows.slice(-clusters.length);
  const scores = rows.map((row) => scoreOf(series, row));
  const half = clusters.length / 2;
  let [before, after, sum] = [0, 0, 0];
  rows.forEach(({ weight }, at) => {
    if (Number.isNaN(scores[at])) return;
    if (at < half) before += weight;
    else after += weight;
    sum += weight * scores[at]!;
  });
  const total = before + after;
  const [parts, shares] = [clusters.map(() => 0), clusters.map(() => 0)];
  rows.forEach(({ weight }, at) => {
    if (Number.isNaN(scores[at])) return;
    parts[clusters[at]!]! += ((at < half ? -after : before) / total) * weight * (scores[at]! - sum / total);
    shares[clusters[at]!]! += weight / total;
  });
  let [difference, variance, leverage] = [0, 0, 0];
  for (let at = 0; at < clusters.length; at++) {
    difference += parts[at]!;
    variance += parts[at]! ** 2;
    leverage += shares[at]! ** 2;
  }
  // Residuals are too small by the share that each cluster has in the mean that they are taken from.
  return leverage < 1 - ROUNDING ? (difference ** 2 * (1 - leverage)) / variance : NaN;
}

/** A pair's ratio without the rhythm. NaN when there is nothing to learn from it. */
function unusualRatio(series: Series, contrast: Contrast, clusters: readonly number[], rhythm: Rhythm): number {
  const { track, from, to } = contrast.baseline;
  const move = moveOf(series, contrast);
  if (Number.isNaN(move)) return NaN;
  // Constant blocks have to count, or a series that moves only in outages would be known by its outages alone.
  if (track.moments(series, from, track.length).variance === 0) return 1;
  const usual = to - from >= RHYTHM_BLOCK_RUNS ? rhythm.typicalMove(series, contrast) : 0;
  const ratio = ratioOf(series, track, clusters) * (usual === 0 ? 1 : (1 - usual / move) ** 2);
  // The rhythm is known only by the hour, which is too coarse to take a sharp step out.
  const isUsualStep =
    ratio > CHANCE_RATIO && rhythm.largestMove(series, contrast, Math.sign(move)) > Math.abs(move) / 2;
  return isUsualStep ? NaN : ratio;
}

/** Older pairs are multiplied by `kept`. */
function addRatio(ratios: Ratios, ratio: number, kept: number): void {
  if (ratios.latest.push(ratio) <= 2) return;
  // A pair counts for no more than chance could give, so that an agent's changes do not teach the watch to ignore them.
  const most = CHANCE_RATIO * Math.max(1, ratios.sum / ratios.pairs || 1);
  ratios.sum = kept * ratios.sum + Math.min(ratios.latest.shift()!, most);
  ratios.pairs = kept * ratios.pairs + 1;
}

/** The largest exponent that any block length shows, if it is so many standard errors beyond chance. */
function exponentOf(blocks: readonly Ratios[], deviations: number): number {
  const exponents = blocks.map(({ sum, pairs }, block) => {
    // The cube root of a mean of squares is nearly normal (Wilson and Hilferty, 1931).
    const variance = 2 / (9 * pairs);
    const isClear = Math.cbrt(sum / pairs) > 1 - variance + deviations * Math.sqrt(variance);
    return isClear ? Math.log(sum / pairs) / Math.log(BLOCK_RUNS[block]!) : 0;
  });
  return Math.min(1, Math.max(...exponents));
}

/** How much each measure and tool of an agent wanders, from all its runs, those of its episodes too. */
export class Wander {
  private readonly ratios: Map<string, Ratios[]>;

  constructor(state: WanderState = []) {
    this.ratios = new Map(structuredClone(state));
  }

  save(): WanderState {
    return structuredClone([...this.ratios]);
  }

  /**
   * How many neighbouring runs are, in the long run, worth only one independent run. It is 1 with no wander, and at most
   * the longest block: one series that only ever grows, as a context does, must not blind the watch to all the others.
   */
  get burstRuns(): number {
    return Math.min(BLOCK_RUNS.at(-1)!, Math.round(MEMORY_RUNS ** this.largestExponent([...this.ratios.keys()])));
  }

  /** Most traits have too few events to learn from, so all wander as the path does: by its length, or by any of its tools. */
  exponentOf(series: Series): number {
    const { key } = series.kind === 'trait' ? STEPS : series.kind === 'tail' ? series.measure : series;
    const own = exponentOf(this.ratios.get(key) ?? [], MARGIN);
    return series.kind === 'trait' ? Math.max(own, this.largestExponent(this.toolKeys)) : own;
  }

  /** Learns from the blocks that the track's latest row completes. */
  add(track: Track, rhythm: Rhythm): void {
    const { place } = track.rows.at(-1)!;
    BLOCK_RUNS.forEach((runs, block) => {
      const from = track.length - 2 * runs;
      if ((place + 1) % runs !== 0 || track.rows[from]?.place !== place + 1 - 2 * runs) return;
      const clusters = clustersOf(track, from);
      const contrast = { baseline: track.slice(from, from + runs), current: track.slice(from + runs) };
      for (const series of block === 0 ? MEASURES : [...MEASURES, ...this.toolsIn(track)]) {
        const ratio = unusualRatio(series, contrast, clusters, rhythm);
        if (Number.isFinite(ratio)) addRatio(this.ratiosOf(series)[block]!, ratio, 1 - runs / MEMORY_RUNS);
      }
    });
  }

  private get toolKeys(): string[] {
    return [...this.ratios.keys()].filter(isTraitKey);
  }

  /** Among many series, some would pass a lower bar by chance. */
  private largestExponent(keys: readonly string[]): number {
    return Math.max(0, ...keys.map((key) => exponentOf(this.ratios.get(key)!, CHANCE_DEVIATIONS)));
  }

  /** The most used tools. What was learnt of the others is dropped. */
  private toolsIn({ traits }: Track): Series[] {
    const tools = [...traits.values()].filter(({ trait }) => trait.family.showsWander);
    const kept = tools
      .sort((a, b) => b.at.length - a.at.length)
      .slice(0, MAX_TOOLS)
      .map(({ trait }) => trait);
    const known = this.toolKeys;
    if (known.length > MAX_TOOLS)
      for (const key of known) if (!kept.some((tool) => tool.key === key)) this.ratios.delete(key);
    return kept;
  }

  private ratiosOf({ key }: Series): Ratios[] {
    if (!this.ratios.has(key))
      this.ratios.set(
        key,
        BLOCK_RUNS.map(() => ({ sum: 0, pairs: 0, latest: [] })),
      );
    return this.ratios.get(key)!;
  }
}
