import {
  type AgentSettings,
  agentSettingsSchema,
  type Finding,
  type Fingerprint,
  isoTime,
  type ResolutionReason,
  type WatchSettings,
} from '@agentdrift/contracts';
import { MIN_BASELINE_RUNS, MIN_CURRENT_RUNS } from '../comparison/findings.js';
import type { WatchedEpisode } from '../episodes/describe.js';
import { contrastOf, type Drift, driftAt, type EpisodeRecord, marksOf, reviewed } from '../episodes/drift.js';
import { furtherChange, locateChange, locateThreshold, mayOpen, recoveryOf } from '../episodes/transitions.js';
import { REPORT_WINDOW } from '../explanation/report.js';
import { Baselines, type BaselinesState } from './baselines.js';
import { neededEvidence, SUPPORTING_EVIDENCE } from './budget.js';
import { ChangeTest } from './change-test.js';
import { findingsOf } from './findings.js';
import { History, type HistoryState } from './history.js';
import type { Located } from './onset.js';
import { isBack } from './recovery.js';
import { type Candidate, Search } from './search.js';
import type { Row } from './series.js';
import { rowsOf, type Slice, Track } from './track.js';

const RUNS_PER_RECOVERY_LOOK = 4;

/** The thresholds matter with a pinned baseline, where the larger is the least change of a dimension that is drift. */
export type LookSettings = WatchSettings & Partial<Pick<AgentSettings, 'warn_threshold' | 'drift_threshold'>>;

const DEFAULTS = agentSettingsSchema.parse({});

export interface DetectorState {
  history: HistoryState;
  baselines: BaselinesState;
  drift: Drift | null;
  episodes: number;
  closeWindows: number[];
  thresholdFindings: Finding[];
  scoreEpisode: WatchedEpisode | null;
}

export interface Outcome {
  episodes: number;
  open: Drift | null;
}

/** Takes runs one at a time, and turns what it finds in them, and what is found elsewhere, into episodes. */
export class Detector {
  readonly history: History;
  readonly baselines: Baselines;
  drift: Drift | null;
  /** The episodes that have ended since it was made. */
  readonly ended: EpisodeRecord[] = [];
  /** Those of the dimensions that are at `drift` over the trailing hour. They hold an episode open. */
  private thresholdFindings: Finding[];
  /** A change in the scores that come after their runs. It holds an episode open too. */
  private scoreEpisode: WatchedEpisode | null;
  private episodes: number;
  private readonly closeWindows: Set<number>;

  constructor(
    private readonly settings: LookSettings,
    state?: DetectorState,
  ) {
    this.history = new History(state?.history);
    this.baselines = new Baselines(state?.baselines);
    this.drift = state?.drift ?? null;
    this.episodes = state?.episodes ?? 0;
    this.closeWindows = new Set(state?.closeWindows);
    this.thresholdFindings = state?.thresholdFindings ?? [];
    this.scoreEpisode = state?.scoreEpisode ?? null;
  }

  save(): DetectorState {
    const { history, baselines, drift, episodes, thresholdFindings, scoreEpisode } = this;
    const closeWindows = [...this.closeWindows];
    return {
      history: history.save(),
      baselines: baselines.save(),
      drift,
      episodes,
      closeWindows,
      thresholdFindings,
      scoreEpisode,
    };
  }

  get test(): ChangeTest {
    const { warn_threshold = 0, drift_threshold = DEFAULTS.drift_threshold } = this.settings;
    return new ChangeTest({
      rhythm: this.history.rhythm,
      wander: this.history.wander,
      segmentBy: this.settings.segment_by,
      acceptedField: this.baselines.acceptedField,
      driftThreshold: this.baselines.pin ? Math.max(warn_threshold, drift_threshold) : null,
    });
  }

  get outcome(): Outcome {
    return { episodes: this.episodes, open: this.drift?.opened ? this.drift : null };
  }

  get openEpisode(): EpisodeRecord | null {
    return this.drift?.opened ? this.record(this.history.recent.rows, null) : null;
  }

  /** What a change is held against. */
  get normal(): Slice {
    return (this.baselines.pin ?? this.history.frozen!).slice();
  }

  /** A look after the latest run. Within an episode, the runs since its onset are the baseline for a further change. */
  search(isPartial: boolean): Search {
    const { drift, history, baselines, settings } = this;
    const needed = neededEvidence(history.recent, settings.sensitivity);
    return new Search(this.test, this.searched, drift ? null : baselines.pin, needed, isPartial);
  }

  /** `isPartial` says that longer runs which started before this one may be yet to arrive. */
  add(run: Fingerprint, isPartial = false): void {
    const { history } = this;
    const { place } = history.add(run, this.settings.segment_by);
    if (place === this.drift?.reviewPlace)
      this.drift = reviewed(this.drift, this.normal, history.recent.rows, this.test);
    // A canary's runs have to be gathered for each look at its recovery, so it gets fewer.
    if (!isPartial && place % RUNS_PER_RECOVERY_LOOK ** (this.drift?.canary ? 2 : 1) === 0) this.lookForRecovery();
    this.lookForChange(isPartial);
    if (this.drift && !this.drift.opened && mayOpen(this.drift, this.normal, history.recent)) this.open(null);
  }

  setThresholdFindings(findings: Finding[], now: number): void {
    if (findings.length === 0 && !this.scoreEpisode) this.release('recovered', now);
    this.thresholdFindings = findings;
    const { recent } = this.history;
    if (findings.length === 0 || recent.length === 0) return this.lookForRecovery();
    if (!this.drift)
      this.begin(recent.rows, locateThreshold(findings[0]!, this.normal, recent, this.test), [], findings);
    if (!this.drift!.opened) this.open(null, now);
  }

  /** `reason` is why the scores' episode ended, if it did. */
  setScoreEpisode(episode: WatchedEpisode | null, reason: ResolutionReason, now: number): void {
    if (!episode && this.thresholdFindings.length === 0) this.release(reason, now);
    this.scoreEpisode = episode;
    const { rows } = this.history.recent;
    if (!episode || rows.length === 0) return this.lookForRecovery();
    if (!this.drift) {
      // The scored runs may be long gone from the history, whose own runs are normal on either side of any split.
      const index = rows.length >> 1;
      this.begin(
        rows,
        { index, earliest: index, latest: index, changes: episode.changes, canary: null },
        [],
        episode.findings,
      );
      this.drift = { ...this.drift!, onset: episode.onset };
    }
    if (!this.drift.opened) this.open(null, now);
  }

  /** The runs since the onset become the normal behaviour. */
  accept(now: number): void {
    const { drift, history, baselines } = this;
    if (!drift) return;
    const { rows } = history.recent;
    this.end('accepted', rows, now);
    baselines.accept(history.frozen!.rows, rows, drift.changes[0]?.field ?? null);
    history.restart(rows);
    this.dropHolds();
  }

  /** Ends the episode with its baseline still the normal behaviour. */
  abandon(reason: ResolutionReason, now: number): void {
    if (!this.drift) return;
    this.end(reason, this.history.recent.rows, now);
    this.resume([]);
    this.dropHolds();
  }

  /**
   * An episode goes on if its runs differ from the pinned ones too. `between` is a sample of the runs since the pinned
   * ones: a change from them may have begun before any run that the history still holds.
   */
  pin(pinned: readonly Row[], between: readonly Row[], now: number): void {
    const { history, drift } = this;
    const pin = new Track(pinned);
    const latest = {
      baseline: pin.slice(),
      current: history.recent.slice(history.recent.length - REPORT_WINDOW.current),
    };
    const goesOn = drift?.marks.some((mark) => !isBack(mark, latest, this.test)) || (drift && this.scoreEpisode);
    if (drift && !goesOn) this.end('accepted', history.recent.rows, now);
    this.baselines.setPin(pin);
    this.thresholdFindings = [];
    if (goesOn) return;
    const end = pinned.at(-1)!.run.started_at;
    const kept = history.recent.rows.filter(({ run }, at) => run.started_at > end || at >= latest.current.from);
    history.restart([...between.filter(({ run }) => run.started_at < (kept[0]?.run.started_at ?? -Infinity)), ...kept]);
  }

  /** The pinned runs stay as the start of the automatic baseline. An episode goes on if it is a change from them too. */
  unpin(now: number): void {
    const { baselines, history, drift } = this;
    if (!baselines.pin) return;
    const [pinned, { rows }] = [baselines.pin.rows, history.recent];
    if (!drift) {
      const earlier = pinned.filter(({ run }) => run.started_at < (rows[0]?.run.started_at ?? Infinity));
      if (rows.length < REPORT_WINDOW.baseline) history.restart([...earlier, ...rows]);
      baselines.pin = null;
      return;
    }
    history.divide(pinned, rows);
    baselines.pin = null;
    const contrast = contrastOf(this.normal, rows, drift.canary);
    const [lead] = drift.marks.length > 0 ? [] : this.test.changes(contrast, SUPPORTING_EVIDENCE);
    if (lead) this.drift = { ...drift, marks: marksOf(lead.series, lead.move, contrast, this.test) };
    else if (!this.scoreEpisode) this.release('unpinned', now);
    this.thresholdFindings = [];
  }

  /** Goes on from a reported outcome that the same runs no longer lead to, as after a change of settings. */
  restate({ episodes, open }: Outcome): void {
    const { history } = this;
    const { rows } = history.recent;
    if (this.drift && !open) this.resume(rows.slice(-MIN_CURRENT_RUNS));
    if (!this.drift && open) {
      const onset = rows.findIndex(({ run }) => run.run_id === open.onset.run_id);
      const split = Math.max(1, onset < 0 ? rows.length - MIN_CURRENT_RUNS : onset);
      history.divide(rows.slice(0, split), rows.slice(Math.min(split, rows.length - 1)));
    }
    this.drift = open;
    this.episodes = episodes;
    this.ended.length = 0;
  }

  private get latest(): Row {
    return this.history.recent.rows.at(-1)!;
  }

  private get searched(): Slice {
    const { recent } = this.history;
    return recent.slice(this.drift ? recent.indexOf(this.drift.settledPlace) : 0);
  }

  private lookForChange(isPartial: boolean): void {
    const { drift, history, baselines } = this;
    const search = this.search(isPartial);
    search.windows(this.closeWindows);
    search.tails(history.releases.latest);
    for (const release of history.releases.latest) search.release(release);
    if (!drift && !baselines.pin) search.longAgo();
    if (search.best && drift) this.supersede(drift, search.best);
    else if (search.best) this.start(search.best);
  }

  private start(change: Candidate): void {
    const { test, baselines, searched } = this;
    const { baseline, current } = change.contrast;
    const located = locateChange(change, searched, test);
    const { rows } = searched.track;
    const isLongAgo = baseline.track === current.track && baseline.to < current.from;
    const before = isLongAgo
      ? rows.slice(0, baseline.to)
      : rows.slice(0, Math.max(located.index, baselines.pin ? 0 : MIN_BASELINE_RUNS));
    const restored = baselines.rollBack(before, searched.track.slice(located.index), change.series, test);
    if (restored) return this.history.restart([...restored, ...rows.slice(located.latest)]);
    this.history.divide(before, rows);
    this.beginChange(change, located);
  }

  private supersede(drift: Drift, change: Candidate): void {
    const located = furtherChange(drift, change, this.normal, this.searched, this.test);
    if (!located) return;
    this.end('superseded', this.history.recent.rows.slice(0, Math.max(1, located.index)));
    this.beginChange(change, located);
    this.open(drift.opened?.ordinal ?? null);
  }

  private beginChange(change: Candidate, located: Located): void {
    const { rows } = this.history.recent;
    const contrast = contrastOf(this.normal, rows.slice(located.index), located.canary);
    this.begin(
      rows,
      located,
      marksOf(change.series, change.move, contrast, this.test),
      findingsOf([change], change.contrast, this.test),
    );
  }

  private begin(rows: readonly Row[], located: Located, marks: Drift['marks'], findings: Finding[]): void {
    const { history } = this;
    this.drift = driftAt(located, rows, marks, findings);
    history.releases.settle(this.latest.place);
    if (history.frozen) history.recent = new Track(rows.slice(located.index));
    else history.divide(rows.slice(0, located.index), rows.slice(located.index));
  }

  private open(supersedes: number | null, at = this.latest.run.started_at): void {
    const opened = { ordinal: ++this.episodes, run_id: this.latest.run.run_id, at: isoTime(at), supersedes };
    this.drift = { ...this.drift!, opened };
  }

  private lookForRecovery(): void {
    const { drift } = this;
    if (!drift || drift.marks.length === 0 || this.thresholdFindings.length > 0 || this.scoreEpisode) return;
    const { recent } = this.history;
    const { from, canary } = recoveryOf(drift, this.normal, recent, this.test);
    if (!from) {
      if (canary !== drift.canary) this.drift = { ...drift, canary };
      return;
    }
    const index = recent.rows.indexOf(from);
    const opening = recent.rows.findIndex(({ run }) => run.run_id === drift.opened?.run_id);
    this.end('recovered', recent.rows.slice(0, Math.max(1, index, opening + 1)));
    this.resume(recent.rows.slice(index));
  }

  /** Ends an episode that only the thresholds or the late scores held open. */
  private release(reason: ResolutionReason, now: number): void {
    if (this.drift?.marks.length !== 0) return;
    const { rows } = this.history.recent;
    this.end(reason, rows, now);
    this.resume(reason === 'recovered' && this.thresholdFindings.length > 0 ? rows.slice(-MIN_CURRENT_RUNS) : rows);
  }

  private dropHolds(): void {
    this.thresholdFindings = [];
    this.scoreEpisode = null;
  }

  /** The changed runs are left out of the history, so that they can neither fire again nor blunt the baseline. */
  private resume(normalAgain: readonly Row[]): void {
    this.history.restart([...this.history.frozen!.rows, ...normalAgain]);
  }

  private end(reason: ResolutionReason, since: Row[], at = this.latest.run.started_at): void {
    const resolution = { reason, run_id: this.latest.run.run_id, at: isoTime(at) };
    if (this.drift?.opened) this.ended.push(this.record(since, resolution));
    this.drift = null;
  }

  private record(since: Row[], resolution: EpisodeRecord['resolution']): EpisodeRecord {
    const { thresholdFindings, scoreEpisode } = this;
    const drift = this.drift as EpisodeRecord['drift'];
    return { drift, resolution, baseline: rowsOf(this.normal), since: [...since], thresholdFindings, scoreEpisode };
  }
}
