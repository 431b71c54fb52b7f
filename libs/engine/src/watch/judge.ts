import { isNewOrGone, LEAST_BASELINE_RUNS, LEAST_PRESENCE } from '../comparison/findings.js';
import {
  type Channel,
  fromScore,
  isYesOrNo,
  type Measure,
  MEASURES,
  ONE,
  scoreOf,
  type Tail,
  TAIL_MEASURES,
  tailOf,
  toScore,
} from './channels.js';
import { clustering, evidenceBetween, roughEvidence } from './evidence.js';
import { moveWithinSegments } from './mix.js';
import { type Phases, phasesOf, type Rhythm } from './rhythm.js';
import { meanOf, rowsOf, scoreAt, type Slice, standardError, type Sums, sumsOf } from './track.js';

export const LEAST_RECORDED_RUNS = 5;
const LEAST_COUNT_CHANGE = 0.05;
const LEAST_NEW_TOOL_SHARE = 0.005;
const TAIL_DEVIATIONS = 3;
const RAREST_TAIL = 0.03;
/** Standard errors by which a move must pass the least change, where smaller real moves are to be expected. */
const MARGIN = 2;
/** Even when the rhythm hides most of a move, the rest must show. A holiday, with no rhythm at all, is then no change. */
export const LEAST_MASKED_EVIDENCE = 2;
/** The part of the evidence that is kept when a usual move, which is itself an estimate, has been allowed for. */
const ESTIMATED_RHYTHM = 0.85;
/** Half of all days move by more than the median one. */
const RHYTHM_SPREAD = 1.15;
/** At busy hours the slowest and longest runs grow by more than the typical one. */
const TAIL_STRETCH = 2.5;
const LENIENCE = 0.85;
const LEAST_EVIDENCE_WITHIN_SEGMENTS = 0.75;

/** A channel that moved by enough to matter, and the evidence that it is no noise. */
export interface Shift {
  channel: Channel;
  /** Of the mean score. */
  move: number;
  evidence: number;
}

const phasesIn = ({ track, from, to }: Slice): Phases => phasesOf(track.rows, from, to);

/** Two sets of runs to tell apart. */
export class Contrast {
  private timing?: [Phases, Phases];

  constructor(
    readonly baseline: Slice,
    readonly current: Slice,
  ) {}

  get phases(): [Phases, Phases] {
    return (this.timing ??= [phasesIn(this.baseline), phasesIn(this.current)]);
  }

  /** The runs that are far above the baseline's usual. */
  get tails(): Tail[] {
    const from = (measure: Measure): number => Math.floor(scoreAt(measure, this.baseline, TAIL_DEVIATIONS)) + 1;
    return TAIL_MEASURES.map((measure) => tailOf(measure, from(measure))).filter((tail) => !Number.isNaN(tail.from));
  }

  /** Every measure and tail, and every trait of either side. */
  get channels(): Channel[] {
    const traits = new Map([...this.baseline.track.traits, ...this.current.track.traits]);
    return [...MEASURES, ...this.tails, ...[...traits.keys()].sort().map((key) => traits.get(key)!.trait)];
  }
}

export interface Standards {
  rhythm: Rhythm;
  /** The field whose mix may shift without it being drift. */
  segmentBy: string | null;
  /** The version field of an accepted change, whose known values may shift in the same way as it rolls out. */
  acceptedField: string | null;
  /** Set while a baseline is pinned: it then takes the place of the dimensions' least changes. */
  driftThreshold: number | null;
}

export function rawMean({ read }: Measure, slice: Slice): number {
  const values = rowsOf(slice).flatMap(({ run }) => read(run) ?? []);
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Decides whether a move is a change: large, beyond the agent's rhythm and mix of traffic, and no noise. */
export class Judge {
  constructor(
    readonly standards: Standards,
    private readonly isLenient = false,
  ) {}

  /** For a change that has been found already: it also counts the moves that fall a little short of the least. */
  get lenient(): Judge {
    return new Judge(this.standards, true);
  }

  /** The least move from a mean score that matters, as a positive score. */
  leastMove(channel: Channel, from: number, direction: number): number {
    if (channel.kind === 'trait' && channel.family === 'tool_use' && from === 0) return ONE * LEAST_NEW_TOOL_SHARE;
    if (channel.kind !== 'measure') return Math.max(ONE * LEAST_PRESENCE.points, LEAST_PRESENCE.relative * from);
    const level = fromScore(channel, from);
    const target = level + direction * this.leastDifference(channel, level);
    return target < 0 && channel.offset !== null ? Infinity : Math.abs(toScore(channel, target) - from);
  }

  shift(channel: Channel, contrast: Contrast, leastEvidence: number): Shift | null {
    const { baseline, current } = contrast;
    const [a, b] = [sumsOf(channel, baseline), sumsOf(channel, current)];
    if (a.n < LEAST_BASELINE_RUNS || b.n < LEAST_RECORDED_RUNS) return null;
    const move = meanOf(b) - meanOf(a);
    const rough = roughEvidence(channel, a, b);
    if (rough < (this.mayBeMasked(channel) ? LEAST_MASKED_EVIDENCE : leastEvidence / 2)) return null;
    const unusual = move - Math.sign(move) * this.rhythmAllowance(channel, contrast, move);
    const kept = (unusual / move) ** 2 * (unusual === move ? 1 : ESTIMATED_RHYTHM);
    if (unusual * move <= 0 || rough * kept < leastEvidence / 2 || !this.isLarge(channel, a, b, unusual)) return null;
    if (channel.kind === 'tail' && !this.isCostlyTail(channel, contrast, a, move)) return null;
    let evidence = evidenceBetween(channel, baseline, current) * kept;
    if (evidence >= leastEvidence) evidence /= clustering(channel, baseline.track.slice(0, baseline.to));
    if (evidence < leastEvidence || this.isMixShift(channel, contrast, move, leastEvidence)) return null;
    return { channel, move, evidence };
  }

  /** A quick estimate of what `shift` would find: 0 unless the move is at least a part of the least that matters. */
  promise(channel: Channel, contrast: Contrast, part: number): number {
    const [a, b] = [sumsOf(channel, contrast.baseline), sumsOf(channel, contrast.current)];
    const move = meanOf(b) - meanOf(a);
    const unusual = this.seasonalMove(channel, contrast);
    const isLarge = Math.sign(move) * unusual >= part * this.leastMove(channel, meanOf(a), Math.sign(move));
    return isLarge ? roughEvidence(channel, a, b) * (unusual / move) ** 2 : 0;
  }

  /** The evidence of a move in one direction, of any size, beyond what the rhythm may account for. */
  evidenceOfMove(channel: Channel, contrast: Contrast, direction: number): number {
    const move = direction * (meanOf(sumsOf(channel, contrast.current)) - meanOf(sumsOf(channel, contrast.baseline)));
    const usual = channel.kind === 'tail' ? 0 : Math.max(0, this.rhythmAllowance(channel, contrast, direction));
    return move > usual ? evidenceBetween(channel, contrast.baseline, contrast.current) * (1 - usual / move) ** 2 : 0;
  }

  /** Whether a rise could be partly hidden by the time of day, as when a slowdown comes with the quiet of the night. */
  mayBeMasked(channel: Channel): boolean {
    return !isYesOrNo(channel) && this.standards.rhythm.knows(channel);
  }

  /** Strongest first. */
  shifts(contrast: Contrast, leastEvidence: number): Shift[] {
    return contrast.channels
      .flatMap((channel) => this.shift(channel, contrast, leastEvidence) ?? [])
      .sort((x, y) => y.evidence - x.evidence);
  }

  /** The move of the mean score, less what is usual between those times of day or week. */
  seasonalMove(channel: Channel, contrast: Contrast): number {
    const { rhythm } = this.standards;
    const move = meanOf(sumsOf(channel, contrast.current)) - meanOf(sumsOf(channel, contrast.baseline));
    return rhythm.knows(channel) ? move - rhythm.usualMove(channel, ...contrast.phases) : move;
  }

  /** Whether a pinned baseline's threshold decides how large its change must be. */
  isPinned(channel: Channel): boolean {
    return channel.kind === 'measure' && channel.signal.floor !== undefined && this.standards.driftThreshold !== null;
  }

  private leastDifference(measure: Measure, level: number): number {
    const { signal } = measure;
    if (this.isPinned(measure)) return this.standards.driftThreshold! * Math.max(Math.abs(level), signal.floor!);
    if (signal.kind === 'rate') return signal.leastChange;
    return Math.max(signal.leastChange * Math.abs(level), signal.unit === 'count' ? LEAST_COUNT_CHANGE : 0);
  }

  private isLarge(channel: Channel, a: Sums, b: Sums, move: number): boolean {
    if (channel.kind === 'trait' && channel.family === 'model') {
      return isNewOrGone({ a: { hits: meanOf(a), n: ONE }, b: { hits: meanOf(a) + move, n: ONE } });
    }
    const pinned = this.isPinned(channel);
    if (pinned && (channel as Measure).per) return false;
    // A provider's latency wanders by some percent all the time.
    const wanders = channel.kind === 'measure' && channel.signal.unit === 'ms';
    const least = this.leastMove(channel, meanOf(a), Math.sign(move));
    if (this.isLenient && !pinned) return Math.abs(move) >= LENIENCE * least;
    return Math.abs(move) >= least + (pinned || wanders ? MARGIN * standardError(a, b) : 0);
  }

  /** How much of a move the agent's rhythm accounts for. */
  private rhythmAllowance(channel: Channel, contrast: Contrast, move: number): number {
    const { rhythm } = this.standards;
    if (channel.kind === 'tail') {
      const extreme = rhythm.knows(channel.measure)
        ? rowsOf(contrast.current).filter((row) => scoreOf(channel, row) > 0)
        : [];
      if (extreme.length === 0) return 0;
      const lift = TAIL_STRETCH * rhythm.largestMove(channel.measure, contrast.phases[0], phasesOf(extreme), 1);
      const beyond = tailOf(channel.measure, channel.from + lift);
      return lift > 0 ? meanOf(sumsOf(channel, contrast.current)) - meanOf(sumsOf(beyond, contrast.current)) : 0;
    }
    const usual = rhythm.knows(channel) ? rhythm.largestMove(channel, ...contrast.phases, Math.sign(move)) : 0;
    return usual > 0 ? RHYTHM_SPREAD * usual : this.mayBeMasked(channel) ? usual : 0;
  }

  /** A tail matters when such runs were rare, and now move the signal's mean by more than the rhythm does. */
  private isCostlyTail({ measure }: Tail, contrast: Contrast, a: Sums, move: number): boolean {
    if (move < 0) return false;
    const usual =
      rawMean(measure, contrast.baseline) * Math.exp(Math.max(0, this.rhythmAllowance(measure, contrast, 1)) / ONE);
    const rise = rawMean(measure, contrast.current) - usual;
    return meanOf(a) <= ONE * RAREST_TAIL && rise >= this.leastDifference(measure, usual);
  }

  private isMixShift(channel: Channel, { baseline, current }: Contrast, move: number, leastEvidence: number): boolean {
    const { segmentBy, acceptedField } = this.standards;
    return [segmentBy, acceptedField].some((field) => {
      if (field === null) return false;
      const within = moveWithinSegments(channel, baseline, current, field);
      if (field !== segmentBy && within.knownShare < 1) return false;
      const least = this.leastMove(channel, meanOf(sumsOf(channel, baseline)), Math.sign(move));
      return (
        within.move * Math.sign(move) < least / 2 || within.evidence < LEAST_EVIDENCE_WITHIN_SEGMENTS * leastEvidence
      );
    });
  }
}
