import { byStart, type Finding, type Fingerprint, foldNames, HOUR_MS } from '@agentdrift/contracts';
import { describeEpisode, type WatchedEpisode } from '../episodes/describe.js';
import type { EpisodeRecord } from '../episodes/drift.js';
import { MIN_RECORDED_RUNS } from './change-test.js';
import { Detector, type DetectorState, type LookSettings, type Outcome } from './detector.js';
import type { LateScoresState } from './late-scores.js';
import { type PackedRuns, packPlain, unpackPlain } from './packing.js';
import { BURST_RUNS, Sampler, type SamplerState, scatter } from './sampler.js';
import { type Standing, standingOf } from './status.js';

/** The allowance for lateness: a run takes its place in order while at most this many judged runs started after it. */
export const LATENESS_RUNS = 300;
/** A late run that ended this long before the allowance is history being filled in, and is not the present behaviour. */
const HISTORY_MS = HOUR_MS;
/** An open episode is described anew each time that it has grown by this factor. */
const GROWTH = 1.1;

interface Reported {
  ordinal: number;
  resolved: boolean;
  /** Differs when the episode needs describing again. It names no run. */
  digest: string;
}

export const STATE_VERSION = 2;

/** Plain JSON. Only the engine reads it. */
export interface WatchState {
  version: typeof STATE_VERSION;
  /** After the committed runs, whose order is final. */
  detector: DetectorState;
  sampler: SamplerState;
  lastCommitted: Pick<Fingerprint, 'started_at' | 'run_id'> | null;
  /** The latest runs, which each look judges again in their order so far. */
  tail: PackedRuns;
  /** Arrivals that would take back a reported outcome, while they wait for the rest of their batch. */
  withheld: { since: number; runs: PackedRuns } | null;
  /** The share of recent arrivals that the sample took. */
  sampledShare: number;
  reported: Reported[];
  /** After the tail, as it was reported. */
  outcome: Outcome;
  openFindings: Finding[];
  lateScores: LateScoresState | null;
}

export interface Look extends Standing {
  state: WatchState;
  /** Those that this look opened or changed, oldest first. */
  episodes: WatchedEpisode[];
  /** Arrivals that ended before the allowance for lateness. Many of them mean a backfill, which calls for a replay. */
  too_late: number;
  /** When a look with no arrivals could give another answer, in Unix milliseconds: some of the judging had to wait. */
  look_again_at: number | null;
}

function reportOf({ drift, resolution, since, thresholdFindings, scoreEpisode }: EpisodeRecord): Reported {
  const age = since.at(-1)!.place - drift.settledPlace;
  const progress = resolution
    ? [resolution.reason, resolution.at]
    : [age < 100 ? age : `${Math.floor(Math.log(age) / Math.log(GROWTH))}`, thresholdFindings, scoreEpisode?.findings];
  return {
    ordinal: drift.opened.ordinal,
    resolved: resolution !== null,
    digest: JSON.stringify([
      drift.opened.ordinal,
      drift.onset.at,
      drift.opened.at,
      drift.settledPlace,
      drift.marks.length > 0,
      progress,
    ]),
  };
}

const endOf = ({ started_at, latency_ms }: Fingerprint): number => started_at + (latency_ms ?? 0);

const idNumber = ({ run_id }: Fingerprint): number =>
  Array.from(run_id).reduce((hash, character) => Math.imul(hash, 31) + character.codePointAt(0)!, 0);

/** The watch of one agent and environment, between reading its state and writing it again. */
export class Watch {
  readonly detector: Detector;
  private readonly sampler: Sampler;
  private lastCommitted: WatchState['lastCommitted'];
  private tail: Fingerprint[];
  private sampledShare: number;
  private tooLate = 0;
  private reported: Reported[];

  constructor(
    settings: LookSettings,
    private readonly state: WatchState | null = null,
  ) {
    this.detector = new Detector(settings, state?.detector);
    this.sampler = new Sampler(state?.sampler);
    this.lastCommitted = state?.lastCommitted ?? null;
    this.tail = state ? unpackPlain(state.tail) : [];
    this.sampledShare = state?.sampledShare ?? 1;
    this.reported = state?.reported ?? [];
  }

  /** Takes runs in any order. */
  add(runs: readonly Fingerprint[]): void {
    const arrivals = runs.map(foldNames);
    const edge = this.lastCommitted as Fingerprint | null;
    const late = edge ? arrivals.filter((run) => byStart(run, edge) < 0) : [];
    const timely = late.length > 0 ? arrivals.filter((run) => byStart(run, edge!) >= 0) : arrivals;
    const judged = late.length > 0 ? this.worthJudging(late, edge!.started_at) : [];
    const sampler = new Sampler(this.sampler.save());
    const sample = this.tail.concat(timely).sort(byStart).filter((run) => sampler.admits(run)); // prettier-ignore
    const weight = Math.max(BURST_RUNS, timely.length);
    this.sampledShare += (sample.length - this.tail.length - this.sampledShare * timely.length) / weight;
    this.tail = sample;
    // Late runs are alike in being long, so they are spread among the others, where together they would look like a change.
    const overflow = Math.max(0, sample.length - LATENESS_RUNS);
    judged.forEach((run, at) => {
      this.commit(Math.floor((overflow * (at + 1)) / judged.length) - Math.floor((overflow * at) / judged.length));
      this.detector.add(run);
    });
    this.commit(this.tail.length - LATENESS_RUNS);
  }

  /** Makes the whole tail final, and with it all that was reported. */
  settle(): void {
    this.commit(this.tail.length);
    if (this.upholds(this.records().map(reportOf))) return;
    this.detector.restate(this.state!.outcome);
    this.reported = this.reported.filter(({ resolved }) => !resolved);
  }

  /** Makes the order of the oldest runs of the tail final. */
  private commit(count: number): void {
    for (const run of this.tail.splice(0, Math.max(0, count))) {
      this.sampler.admits(run);
      this.detector.add(run);
      this.lastCommitted = run;
    }
  }

  /** Describes the episodes that the committed runs have ended, unless they were reported as they are. */
  takeEnded(): WatchedEpisode[] {
    const ended = this.detector.ended.splice(0);
    const described = this.describeChanged(ended);
    this.reported = this.reported.filter(({ ordinal }) => !ended.some(({ drift }) => drift.opened.ordinal === ordinal));
    return described;
  }

  /** Judges the tail too, after which the watch is spent. Null if that would take back a reported outcome. */
  finish(now = Infinity): Look | null {
    const { detector, lastCommitted } = this;
    const committed = this.takeEnded();
    const saved = {
      detector: detector.save(),
      sampler: this.sampler.save(),
      lastCommitted: lastCommitted && { started_at: lastCommitted.started_at, run_id: lastCommitted.run_id },
      tail: packPlain(this.tail),
    };
    const partial = this.partialRuns(now);
    this.tail.forEach((run, at) => detector.add(run, at >= this.tail.length - partial.count));
    const { open } = detector.outcome;
    const records = this.records();
    const reported = records.map(reportOf);
    if (!this.upholds(reported)) return null;
    const episodes = [...committed, ...this.describeChanged(records)];
    const openFindings = open
      ? (episodes.find(({ resolution }) => !resolution)?.findings ?? this.state!.openFindings)
      : [];
    const lateScores = this.state?.lateScores ?? null;
    const standing = standingOf(detector, partial.count);
    return {
      ...standing,
      // While scores come late, the latest runs' having none is no sign that scoring has stopped.
      missing: standing.missing.filter((signal) => signal !== 'eval_score' || !lateScores),
      ...(open && { findings: openFindings }),
      state: {
        version: STATE_VERSION,
        ...saved,
        withheld: null,
        sampledShare: this.sampledShare,
        reported,
        outcome: detector.outcome,
        openFindings,
        lateScores,
      },
      episodes,
      too_late: this.tooLate,
      look_again_at: partial.until,
    };
  }

  private records(): EpisodeRecord[] {
    const { ended, openEpisode } = this.detector;
    return openEpisode ? [...ended, openEpisode] : ended;
  }

  private upholds(reports: readonly Reported[]): boolean {
    return this.reported.every((old) =>
      reports.some(({ ordinal, resolved }) => ordinal === old.ordinal && (resolved || !old.resolved)),
    );
  }

  /** The end of the tail, where runs started so lately that the longer ones among them may not have ended yet. */
  private partialRuns(now: number): { count: number; until: number | null } {
    const { frozen, recent } = this.detector.history;
    const runs = [...recent.rows.slice(-LATENESS_RUNS).map(({ run }) => run), ...this.tail];
    const latencies = Float64Array.from(runs, ({ latency_ms }) => latency_ms ?? 0).sort();
    // The longest of them, but for one freak in each allowance.
    const longMs = latencies.at(-Math.ceil(runs.length / LATENESS_RUNS) - 1) ?? latencies[0] ?? 0;
    const count = this.tail.filter((run) => run.started_at + longMs > now).length;
    const first = (frozen?.rows[0] ?? recent.rows[0])?.run ?? runs[0];
    const isLive = count >= MIN_RECORDED_RUNS && now - first!.started_at > 2 * longMs;
    return isLive ? { count, until: runs.at(-1)!.started_at + longMs } : { count: 0, until: null };
  }

  private describeChanged(records: readonly EpisodeRecord[]): WatchedEpisode[] {
    return records
      .filter((record) => !this.reported.some(({ digest }) => digest === reportOf(record).digest))
      .map((record) => describeEpisode(record, this.detector.test));
  }

  /** Long runs always arrive late, and they are the runaway ones, so they are judged in the same share as the others. */
  private worthJudging(late: readonly Fingerprint[], edge: number): Fingerprint[] {
    this.tooLate += late.filter((run) => endOf(run) < edge).length;
    const { drift } = this.detector;
    const onset = drift ? Date.parse(drift.onset.at) : -Infinity;
    const share = Math.min(this.sampledShare, LATENESS_RUNS / late.length);
    return late
      .filter((run) => run.started_at >= onset && endOf(run) >= edge - HISTORY_MS && scatter(idNumber(run)) < share)
      .sort((a, b) => endOf(a) - endOf(b) || byStart(a, b));
  }
}
