import {
  type Finding,
  type Fingerprint,
  isoTime,
  type ResolutionReason,
  type WatchSettings,
} from '@agentdrift/contracts';
import { LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import type { Drift, EpisodeRecord } from '../episodes/drift.js';
import { Baselines, type BaselinesState } from './baselines.js';
import { leastEvidence } from './budget.js';
import { MEASURES, type Row } from './channels.js';
import { findingsOf } from './findings.js';
import { History, type HistoryState } from './history.js';
import { Contrast, Judge, type Shift } from './judge.js';
import { locate, type Located } from './onset.js';
import { hasLasted, isBack, isLike, LINGERING_EVIDENCE, type Mark, returnIndex } from './recovery.js';
import { hasLabel } from './releases.js';
import { CANARY_SHARE, type Change, Search } from './search.js';
import { meanOf, rowsOf, type Slice, sumsOf, Track } from './track.js';

const MOST_MARKS = 3;
const RUNS_PER_RECOVERY_LOOK = 4;
const YOUNG_RUNS = 60;
const LATEST_RUNS = 50;
/** A canary has been withdrawn when it has missed this many of its usual turns. */
const MISSED_TURNS = 15;

export interface DetectorSettings extends WatchSettings {
  /** With a pinned baseline, the least change of a dimension that is drift. */
  drift_threshold: number;
}

export interface DetectorState {
  history: HistoryState;
  baselines: BaselinesState;
  drift: Drift | null;
  episodes: number;
  eager: boolean;
  thresholdFindings: Finding[];
}

const markOf = ({ channel, move }: Shift): Mark => ({ key: channel.key, move });
const timeOf = ({ run }: Row): string => isoTime(run.started_at);

/** Takes runs one at a time, and turns the watch's and the thresholds' findings into episodes. */
export class Detector {
  readonly history: History;
  readonly baselines: Baselines;
  drift: Drift | null;
  /** The episodes that have ended since it was made. */
  readonly ended: EpisodeRecord[] = [];
  thresholdFindings: Finding[];
  private episodes: number;
  private eager: boolean;

  constructor(
    private readonly settings: DetectorSettings,
    state?: DetectorState,
  ) {
    this.history = new History(state?.history);
    this.baselines = new Baselines(state?.baselines);
    this.drift = state?.drift ?? null;
    this.episodes = state?.episodes ?? 0;
    this.eager = state?.eager ?? false;
    this.thresholdFindings = state?.thresholdFindings ?? [];
  }

  save(): DetectorState {
    const { drift, episodes, eager, thresholdFindings } = this;
    return {
      history: this.history.save(),
      baselines: this.baselines.save(),
      drift,
      episodes,
      eager,
      thresholdFindings,
    };
  }

  get judge(): Judge {
    return new Judge({
      rhythm: this.history.rhythm,
      segmentBy: this.settings.segment_by,
      acceptedField: this.baselines.acceptedField,
      driftThreshold: this.baselines.pin ? this.settings.drift_threshold : null,
    });
  }

  get openEpisode(): EpisodeRecord | null {
    return this.drift?.opened ? this.record(this.history.recent.rows, null) : null;
  }

  add(run: Fingerprint): void {
    const row = this.history.add(run, this.drift !== null);
    if (this.drift && row.place % RUNS_PER_RECOVERY_LOOK === 0) this.lookForRecovery();
    if (!this.drift || this.drift.opened) this.lookForChange();
    if (this.drift && !this.drift.opened) this.openIfLasting(this.drift);
  }

  /** Takes the findings of the dimensions that are at `drift` over the trailing hour. */
  setThresholdFindings(findings: Finding[], now: number): void {
    const { recent } = this.history;
    if (findings.length === 0 && this.drift?.marks.length === 0) {
      this.end('recovered', recent.rows, now);
      this.resume(recent.rows.slice(-LEAST_CURRENT_RUNS));
    }
    this.thresholdFindings = findings;
    if (findings.length === 0 || recent.length === 0) return this.lookForRecovery();
    if (!this.drift) this.begin(this.locateThreshold(findings[0]!), [], findings);
    if (!this.drift!.opened) this.open(null, now);
  }

  /** The runs since the onset become the normal behaviour. */
  accept(now: number): void {
    const { drift, history, baselines } = this;
    if (!drift) return;
    this.end('accepted', history.recent.rows, now);
    baselines.accept(history.recent.rows, drift.changes[0]?.field ?? null, this.latest);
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
    const end = rows.at(-1)!.run.started_at;
    const kept = history.recent.rows.filter(({ run }, at) => run.started_at > end || at >= latest.current.from);
    if (!goesOn) history.recent = new Track(kept);
    history.archive = [];
  }

  unpin(now: number): void {
    this.setThresholdFindings([], now);
    const { baselines, history } = this;
    if (baselines.pin && this.drift) baselines.freeze(baselines.pin.rows);
    else if (baselines.pin && history.recent.length < LATEST_RUNS * 4) {
      const first = history.recent.rows[0]?.run.started_at ?? Infinity;
      history.recent = new Track([
        ...baselines.pin.rows.filter(({ run }) => run.started_at < first),
        ...history.recent.rows,
      ]);
    }
    baselines.pin = null;
  }

  private get latest(): Row {
    return this.history.recent.rows.at(-1)!;
  }

  private lookForChange(): void {
    const { recent, releases, archive } = this.history;
    const { drift } = this;
    const history = recent.slice(drift ? recent.indexOf(drift.settledPlace) : 0);
    const pin = drift ? null : this.baselines.pin;
    const search = new Search(this.judge, history, pin, leastEvidence(recent, this.settings.sensitivity));
    const eager = this.eager || history.to - history.from < YOUNG_RUNS;
    search.windows(eager);
    search.tails();
    for (const release of releases.latest) search.release(release, eager);
    if (!drift && !pin) search.longAgo(archive);
    if (eager || (this.latest.place + 1) % 4 === 0) this.eager = search.close;
    if (search.best && drift) this.supersede(drift, search.best, history);
    else if (search.best) this.start(search.best, history);
  }

  private start(change: Change, history: Slice): void {
    const { judge, baselines } = this;
    const { baseline } = change.contrast;
    const located = locate(change, history, judge);
    const { rows } = history.track;
    const longAgo = !baselines.pin && !change.canary && baseline.track !== history.track;
    const before =
      longAgo || change.canary
        ? rowsOf(baseline)
        : rows.slice(0, Math.max(located.earliest, located.index - LATEST_RUNS, Math.min(20, located.index)));
    const restored = baselines.rollBack(before, history.track.slice(located.index), markOf(change), judge);
    if (restored) {
      this.history.recent = new Track([...restored, ...rows.slice(located.latest)]);
      this.history.archive = [];
      this.history.releases.settle(this.latest.place);
      return;
    }
    if (!baselines.pin) baselines.freeze(before);
    if (longAgo) this.history.archive = this.history.archive.filter(({ place }) => place <= before.at(-1)!.place);
    this.beginChange(change, located);
  }

  /** A further change is a new episode when it leads away from the baseline, not back towards it. */
  private supersede(drift: Drift, change: Change, history: Slice): void {
    const { judge } = this;
    const fromBaseline = judge.shift(
      change.channel,
      new Contrast(this.baselines.normal, change.contrast.current),
      LINGERING_EVIDENCE,
    );
    if (!fromBaseline || fromBaseline.move * change.move <= 0) return;
    if (drift.canary && this.isRollout(drift, change)) return;
    const located = locate(change, history, judge);
    const { track } = history;
    const since = track.slice(located.index);
    const onsetMs = track.rows[located.latest]!.run.started_at;
    if (located.changes.length === 0 && !hasLasted(markOf(change), change.contrast.baseline, since, onsetMs)) return;
    if (located.changes.length === 0 && !this.stillHolds(change)) return;
    this.end('superseded', track.rows.slice(0, located.index));
    this.beginChange({ ...change, move: fromBaseline.move }, located);
    if (!this.drift!.opened) this.open(drift.opened!.ordinal);
    else this.drift = { ...this.drift!, opened: { ...this.drift!.opened, supersedes: drift.opened!.ordinal } };
  }

  private stillHolds({ channel, contrast, move }: Change): boolean {
    const latest = this.history.recent.slice(this.history.recent.length - LEAST_CURRENT_RUNS);
    return (meanOf(sumsOf(channel, latest)) - meanOf(sumsOf(channel, contrast.baseline))) / move >= 0.5;
  }

  /** More traffic on the canary is the same change. */
  private isRollout({ canary }: Drift, { channel, contrast }: Change): boolean {
    const [before, after] = [contrast.baseline, contrast.current].map(
      (slice) => new Track(rowsOf(slice).filter((row) => hasLabel(row, canary!))),
    ) as [Track, Track];
    const gained = after.length / rowsOf(contrast.current).length > before.length / rowsOf(contrast.baseline).length;
    return gained && !this.judge.shift(channel, new Contrast(before.slice(), after.slice()), LINGERING_EVIDENCE);
  }

  private beginChange(change: Change, located: Located): void {
    const { canary } = located;
    const rows = this.history.recent.rows.slice(located.index);
    const changed = new Track(canary ? rows.filter((row) => hasLabel(row, canary)) : rows);
    const contrast = new Contrast(this.baselines.normal, changed.slice());
    const move = this.judge.seasonalMove(change.channel, contrast);
    const lead = { ...change, move: move * change.move > 0 ? move : change.move };
    const others = this.judge
      .shifts(contrast, 1.5 * LINGERING_EVIDENCE)
      .filter(({ channel }) => channel.key !== change.channel.key);
    this.begin(located, [lead, ...others].slice(0, MOST_MARKS).map(markOf), findingsOf([change], change.contrast));
    if (located.changes.length > 0) this.open(null);
  }

  private begin({ index, earliest, latest, changes, canary }: Located, marks: Mark[], findings: Finding[]): void {
    const { rows } = this.history.recent;
    const first = rows[index]!;
    const onset = {
      at: timeOf(first),
      run_id: first.run.run_id,
      earliest: timeOf(rows[earliest]!),
      latest: timeOf(rows[latest]!),
    };
    this.drift = { opened: null, onset, settledPlace: rows[latest]!.place, marks, findings, changes, canary };
    this.history.releases.settle(this.latest.place);
    this.history.recent = new Track(rows.slice(index));
  }

  private locateThreshold({ signal }: Finding): Located {
    const { recent } = this.history;
    const channel = MEASURES.find(({ key }) => key === signal);
    const last = recent.length - 1;
    if (!channel || last < LEAST_CURRENT_RUNS)
      return { index: channel ? 0 : last, earliest: 0, latest: last, changes: [], canary: null };
    const contrast = new Contrast(this.baselines.normal, recent.slice());
    const move = this.judge.seasonalMove(channel, contrast);
    return { ...locate({ channel, contrast, move, evidence: 0, margin: 0 }, recent.slice(), this.judge), canary: null };
  }

  private openIfLasting({ marks, onset }: Drift): void {
    if (hasLasted(marks[0]!, this.baselines.normal, this.history.recent.slice(), Date.parse(onset.latest)))
      this.open(null);
  }

  private open(supersedes: number | null, at = this.latest.run.started_at): void {
    const opened = { ordinal: ++this.episodes, run_id: this.latest.run.run_id, at: isoTime(at), supersedes };
    this.drift = { ...this.drift!, opened };
  }

  private lookForRecovery(): void {
    const { drift, baselines, judge } = this;
    if (!drift || drift.marks.length === 0 || this.thresholdFindings.length > 0) return;
    const { rows } = this.history.recent;
    const { canary } = drift;
    let from: Row | undefined;
    if (canary) {
      const labelled = rows.filter((row) => hasLabel(row, canary));
      const absence = this.latest.place - (labelled.at(-1)?.place ?? -Infinity);
      const withdrawn = absence >= (MISSED_TURNS * (rows.length - absence)) / labelled.length || labelled.length === 0;
      const rest = this.history.recent.slice(rows.length - absence);
      if (withdrawn && isLike(new Contrast(baselines.normal, rest), drift.marks, judge)) from = rows[rest.from];
      else if (withdrawn || labelled.length >= CANARY_SHARE * rows.length) this.drift = { ...drift, canary: null };
      else if (absence < RUNS_PER_RECOVERY_LOOK)
        from = labelled[returnIndex(drift.marks, baselines.normal, new Track(labelled).slice(), judge) ?? -1];
    } else from = rows[returnIndex(drift.marks, baselines.normal, this.history.recent.slice(), judge) ?? -1];
    if (!from) return;
    this.end('recovered', rows.slice(0, Math.max(1, rows.indexOf(from))));
    this.resume(rows.slice(rows.indexOf(from)));
  }

  /** The changed runs are left out of the history, so that they can neither fire again nor blunt the baseline. */
  private resume(normalAgain: Row[]): void {
    this.history.recent = new Track([...this.baselines.thaw(), ...normalAgain]);
    this.history.releases.settle(this.history.judged);
  }

  private end(reason: ResolutionReason, since: Row[], at = this.latest.run.started_at): void {
    if (this.drift?.opened)
      this.ended.push(this.record(since, { reason, run_id: this.latest.run.run_id, at: isoTime(at) }));
    this.drift = null;
  }

  private record(since: Row[], resolution: EpisodeRecord['resolution']): EpisodeRecord {
    const drift = this.drift as EpisodeRecord['drift'];
    return {
      drift,
      resolution,
      baseline: rowsOf(this.baselines.normal),
      since: [...since],
      thresholdFindings: this.thresholdFindings,
    };
  }
}
