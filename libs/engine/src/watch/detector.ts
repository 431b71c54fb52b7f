import {
  type Finding,
  type Fingerprint,
  isoTime,
  type ResolutionReason,
  type WatchSettings,
} from '@agentdrift/contracts';
import { LEAST_BASELINE_RUNS, LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { contrastOf, type Drift, driftAt, type EpisodeRecord, marksOf, reviewed } from '../episodes/drift.js';
import { furtherChange, locateChange, locateThreshold, mayOpen, recoveryOf } from '../episodes/transitions.js';
import { Baselines, type BaselinesState } from './baselines.js';
import { leastEvidence } from './budget.js';
import type { Row } from './channels.js';
import { findingsOf } from './findings.js';
import { History, type HistoryState } from './history.js';
import { Contrast, Judge } from './judge.js';
import type { Located } from './onset.js';
import { isBack } from './recovery.js';
import { type Change, Search } from './search.js';
import { rowsOf, type Slice, Track } from './track.js';

const RUNS_PER_RECOVERY_LOOK = { whole: 4, canary: 16 };
const LATEST_RUNS = 50;

export interface DetectorSettings extends WatchSettings {
  /** With a pinned baseline, the least change of a dimension that is drift. */
  drift_threshold: number;
}

export interface DetectorState {
  history: HistoryState;
  baselines: BaselinesState;
  drift: Drift | null;
  episodes: number;
  closeWindows: number[];
  thresholdFindings: Finding[];
}

export interface Outcome {
  episodes: number;
  open: Drift | null;
}

/** Takes runs one at a time, and turns the watch's and the thresholds' findings into episodes. */
export class Detector {
  readonly history: History;
  readonly baselines: Baselines;
  drift: Drift | null;
  /** The episodes that have ended since it was made. */
  readonly ended: EpisodeRecord[] = [];
  private thresholdFindings: Finding[];
  private episodes: number;
  private readonly closeWindows: Set<number>;

  constructor(
    private readonly settings: DetectorSettings,
    state?: DetectorState,
  ) {
    this.history = new History(state?.history);
    this.baselines = new Baselines(state?.baselines);
    this.drift = state?.drift ?? null;
    this.episodes = state?.episodes ?? 0;
    this.closeWindows = new Set(state?.closeWindows);
    this.thresholdFindings = state?.thresholdFindings ?? [];
  }

  save(): DetectorState {
    const { history, baselines, drift, episodes, thresholdFindings } = this;
    const closeWindows = [...this.closeWindows];
    return { history: history.save(), baselines: baselines.save(), drift, episodes, closeWindows, thresholdFindings };
  }

  get judge(): Judge {
    return new Judge({
      rhythm: this.history.rhythm,
      segmentBy: this.settings.segment_by,
      acceptedField: this.baselines.acceptedField,
      driftThreshold: this.baselines.pin ? this.settings.drift_threshold : null,
    });
  }

  get outcome(): Outcome {
    return { episodes: this.episodes, open: this.drift?.opened ? this.drift : null };
  }

  get openEpisode(): EpisodeRecord | null {
    return this.drift?.opened ? this.record(this.history.recent.rows, null) : null;
  }

  /** `isPartial` says that longer runs which started before this one may be yet to arrive. */
  add(run: Fingerprint, isPartial = false): void {
    const { history, baselines } = this;
    const { place } = history.add(run, this.drift !== null);
    if (place === this.drift?.reviewPlace)
      this.drift = reviewed(this.drift, baselines.normal, history.recent.rows, this.judge);
    if (!isPartial && place % RUNS_PER_RECOVERY_LOOK[this.drift?.canary ? 'canary' : 'whole'] === 0)
      this.lookForRecovery();
    this.lookForChange(isPartial);
    if (this.drift && !this.drift.opened && mayOpen(this.drift, baselines.normal, history.recent)) this.open(null);
  }

  /** Takes the findings of the dimensions that are at `drift` over the trailing hour. They hold an episode open. */
  setThresholdFindings(findings: Finding[], now: number): void {
    const { recent } = this.history;
    if (findings.length === 0 && this.drift?.marks.length === 0) {
      this.end('recovered', recent.rows, now);
      this.resume(recent.rows.slice(-LEAST_CURRENT_RUNS));
    }
    this.thresholdFindings = findings;
    if (findings.length === 0 || recent.length === 0) return this.lookForRecovery();
    if (!this.drift) this.begin(locateThreshold(findings[0]!, this.baselines.normal, recent), [], findings);
    if (!this.drift!.opened) this.open(null, now);
  }

  /** The runs since the onset become the normal behaviour. */
  accept(now: number): void {
    const { drift, history, baselines } = this;
    if (!drift) return;
    this.end('accepted', history.recent.rows, now);
    baselines.accept(history.recent.rows, drift.changes[0]?.field ?? null);
    history.archive = [];
    this.thresholdFindings = [];
  }

  /** Ends the episode with its baseline still the normal behaviour. */
  abandon(reason: ResolutionReason, now: number): void {
    if (!this.drift) return;
    this.end(reason, this.history.recent.rows, now);
    this.resume([]);
    this.thresholdFindings = [];
  }

  /** An episode goes on if its runs differ from the pinned ones too. */
  pin(rows: Row[], now: number): void {
    const { history, drift } = this;
    const pin = new Track(rows);
    const latest = new Contrast(pin.slice(), history.recent.slice(history.recent.length - LATEST_RUNS));
    const goesOn = drift?.marks.some((mark) => !isBack(mark, latest, this.judge));
    if (drift && !goesOn) this.end('accepted', history.recent.rows, now);
    this.baselines.setPin(pin);
    this.thresholdFindings = [];
    history.archive = [];
    const end = rows.at(-1)!.run.started_at;
    const isCurrent = ({ run }: Row, at: number): boolean => run.started_at > end || at >= latest.current.from;
    if (!goesOn) history.recent = new Track(history.recent.rows.filter(isCurrent));
  }

  /** The pinned runs stay as the start of the automatic baseline, where the recent ones are too few. */
  unpin(now: number): void {
    const { baselines, history } = this;
    if (!baselines.pin) return;
    this.setThresholdFindings([], now);
    const { rows } = history.recent;
    const earlier = baselines.pin.rows.filter(({ run }) => run.started_at < (rows[0]?.run.started_at ?? Infinity));
    if (this.drift) baselines.freeze(baselines.pin.rows);
    else if (rows.length < 4 * LATEST_RUNS) history.recent = new Track([...earlier, ...rows]);
    baselines.pin = null;
  }

  /** Goes on from a reported outcome that the same runs no longer lead to, as after a change of settings. */
  restate({ episodes, open }: Outcome): void {
    const { history, baselines } = this;
    const { rows } = history.recent;
    if (this.drift && !open) this.resume(rows.slice(-LEAST_CURRENT_RUNS));
    if (!this.drift && open) {
      const onset = rows.findIndex(({ run }) => run.run_id === open.onset.run_id);
      const split = Math.max(1, onset < 0 ? rows.length - LEAST_CURRENT_RUNS : onset);
      if (!baselines.pin) baselines.freeze(rows.slice(0, split));
      history.recent = new Track(rows.slice(Math.min(split, rows.length - 1)));
    }
    this.drift = open;
    this.episodes = episodes;
    this.ended.length = 0;
  }

  private get latest(): Row {
    return this.history.recent.rows.at(-1)!;
  }

  /** Within an episode, the runs since its onset are the baseline for a further change. */
  private lookForChange(isPartial: boolean): void {
    const { drift, judge } = this;
    const { recent, releases, archive } = this.history;
    const history = recent.slice(drift ? recent.indexOf(drift.settledPlace) : 0);
    const pin = drift ? null : this.baselines.pin;
    const search = new Search(judge, history, pin, leastEvidence(recent, this.settings.sensitivity), isPartial);
    search.windows(this.closeWindows);
    search.tails();
    for (const release of releases.latest) search.release(release);
    if (!drift && !pin) search.longAgo(archive);
    if (search.best && drift) this.supersede(drift, search.best, history);
    else if (search.best) this.start(search.best, history);
  }

  private start(change: Change, history: Slice): void {
    const { judge, baselines } = this;
    const { baseline } = change.contrast;
    const located = locateChange(change, history, judge);
    const { rows } = history.track;
    const isElsewhere = baseline.track !== history.track;
    const before = isElsewhere ? rowsOf(baseline) : rows.slice(0, Math.max(located.index, LEAST_BASELINE_RUNS));
    const restored = baselines.rollBack(before, history.track.slice(located.index), change, judge);
    if (restored) {
      this.history.archive = [];
      return this.resume([...restored, ...rows.slice(located.latest)]);
    }
    if (!baselines.pin) baselines.freeze(before);
    this.history.archive = this.history.archive.filter(({ place }) => place < before[0]!.place);
    this.beginChange(change, located);
  }

  private supersede(drift: Drift, change: Change, history: Slice): void {
    const located = furtherChange(drift, change, this.baselines.normal, history, this.judge);
    if (!located) return;
    this.end('superseded', history.track.rows.slice(0, Math.max(1, located.index)));
    this.beginChange(change, located);
    this.open(drift.opened?.ordinal ?? null);
  }

  private beginChange(change: Change, located: Located): void {
    const contrast = contrastOf(this.baselines.normal, this.history.recent.rows.slice(located.index), located.canary);
    this.begin(
      located,
      marksOf(change.channel, change.move, contrast, this.judge),
      findingsOf([change], change.contrast),
    );
  }

  private begin(located: Located, marks: Drift['marks'], findings: Finding[]): void {
    const { rows } = this.history.recent;
    this.drift = driftAt(located, rows, marks, findings);
    this.history.releases.settle(this.latest.place);
    this.history.recent = new Track(rows.slice(located.index));
  }

  private open(supersedes: number | null, at = this.latest.run.started_at): void {
    const opened = { ordinal: ++this.episodes, run_id: this.latest.run.run_id, at: isoTime(at), supersedes };
    this.drift = { ...this.drift!, opened };
  }

  private lookForRecovery(): void {
    const { drift } = this;
    if (!drift || drift.marks.length === 0 || this.thresholdFindings.length > 0) return;
    const { recent } = this.history;
    const { from, canary } = recoveryOf(drift, this.baselines.normal, recent, this.judge);
    if (!from) {
      if (canary !== drift.canary) this.drift = { ...drift, canary };
      return;
    }
    const index = recent.rows.indexOf(from);
    const opening = recent.rows.findIndex(({ run }) => run.run_id === drift.opened?.run_id);
    this.end('recovered', recent.rows.slice(0, Math.max(1, index, opening + 1)));
    this.resume(recent.rows.slice(index));
  }

  /** The changed runs are left out of the history, so that they can neither fire again nor blunt the baseline. */
  private resume(normalAgain: Row[]): void {
    this.history.recent = new Track([...this.baselines.thaw(), ...normalAgain]);
    this.history.releases.settle(this.history.judged);
  }

  private end(reason: ResolutionReason, since: Row[], at = this.latest.run.started_at): void {
    const resolution = { reason, run_id: this.latest.run.run_id, at: isoTime(at) };
    if (this.drift?.opened) this.ended.push(this.record(since, resolution));
    this.drift = null;
  }

  private record(since: Row[], resolution: EpisodeRecord['resolution']): EpisodeRecord {
    const { baselines, thresholdFindings } = this;
    const drift = this.drift as EpisodeRecord['drift'];
    return { drift, resolution, baseline: rowsOf(baselines.normal), since: [...since], thresholdFindings };
  }
}
