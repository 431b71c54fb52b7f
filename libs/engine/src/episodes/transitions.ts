import type { Finding } from '@agentdrift/contracts';
import { MIN_CURRENT_RUNS } from '../comparison/findings.js';
import { type Series, seriesNamed, MEASURES, type Row } from '../watch/series.js';
import { SUPPORTING_EVIDENCE } from '../watch/budget.js';
import type { ChangeTest } from '../watch/change-test.js';
import { locate, locateCanary, type Located } from '../watch/onset.js';
import { followCanary, hasLasted, isLike, returnOf } from '../watch/recovery.js';
import { hasLabel, type Label } from '../watch/releases.js';
import type { Candidate } from '../watch/search.js';
import { momentsOf, rowsOf, type Slice, sliceOf, Track } from '../watch/track.js';
import { type Drift, MAX_MARKS } from './drift.js';

/** Within an episode, a further step in the same kind of signal has to be this many least changes. */
const FURTHER_STEP = 1.5;

export function locateChange({ series, contrast, canary }: Candidate, history: Slice, test: ChangeTest): Located {
  if (canary) return locateCanary(canary, contrast, history);
  const others = test.changes(contrast, SUPPORTING_EVIDENCE).filter((result) => result.series.key !== series.key);
  return locate([series, ...others.slice(0, MAX_MARKS - 1).map((result) => result.series)], contrast, history, test);
}

/** A dimension that comes from replays has no runs to place it by, so it begins with the latest. */
export function locateThreshold({ signal }: Finding, pin: Slice, recent: Track, test: ChangeTest): Located {
  const series = MEASURES.find(({ key }) => key === signal);
  const last = recent.length - 1;
  if (series && last >= MIN_CURRENT_RUNS)
    return locate([series], { baseline: pin, current: recent.slice() }, recent.slice(), test);
  return { index: series ? 0 : last, earliest: 0, latest: last, changes: [], canary: null };
}

/** With no version change, a brief burst must open nothing. */
export const mayOpen = ({ changes, marks, onset }: Drift, baseline: Slice, since: Track): boolean =>
  changes.length > 0 || hasLasted(marks[0]!, baseline, since.slice(), Date.parse(onset.latest));

/** More traffic on the version that brought a change is the same change. */
function isRollout(version: Label, { series, contrast }: Candidate, test: ChangeTest): boolean {
  const labelled = (slice: Slice): Slice => sliceOf(rowsOf(slice).filter((row) => hasLabel(row, version)));
  const within = { baseline: labelled(contrast.baseline), current: labelled(contrast.current) };
  const share = (side: 'baseline' | 'current'): number => within[side].to / (contrast[side].to - contrast[side].from);
  return share('current') > share('baseline') && test.run(series, within, SUPPORTING_EVIDENCE).heldBy !== null;
}

const categoryOf = (series: Series): string | undefined =>
  series.kind === 'trait' ? undefined : (series.kind === 'tail' ? series.measure : series).signal.category;

/** A ramp goes on, and a changed agent's rhythm is not quite the old one: a small step further is no news. */
function isMoreOfTheSame({ marks }: Drift, { series, contrast, move }: Candidate, test: ChangeTest): boolean {
  if (series.kind !== 'measure' || !marks.some(({ key }) => categoryOf(seriesNamed(key)) === categoryOf(series)))
    return false;
  const least = test.leastMove(series, momentsOf(series, contrast.baseline).mean, Math.sign(move));
  return Math.abs(test.seasonalMove(series, contrast)) < FURTHER_STEP * least;
}

function hasOneVersion({ track: { rows }, from }: Slice): boolean {
  return Object.entries(rows.at(-1)!.run.versions).every(([field, value]) => hasLabel(rows[from]!, { field, value }));
}

/** A change within an episode is a new one when it leads away from the baseline, not back towards it. */
export function furtherChange(
  drift: Drift,
  change: Candidate,
  baseline: Slice,
  history: Slice,
  test: ChangeTest,
): Located | null {
  const { series, contrast, move } = change;
  const fromBaseline = test.run(series, { baseline, current: contrast.current }, SUPPORTING_EVIDENCE);
  if (fromBaseline.heldBy || fromBaseline.move * move <= 0) return null;
  if (drift.changes.some(({ field, to }) => isRollout({ field, value: to }, change, test))) return null;
  const isMinor = isMoreOfTheSame(drift, change, test);
  if (isMinor && !change.canary && hasOneVersion(history)) return null;
  const located = locateChange(change, history, test);
  if (located.changes.length > 0) return located;
  if (isMinor) return null;
  const { track } = history;
  const onsetMs = track.rows[located.latest]!.run.started_at;
  return hasLasted({ key: series.key, move }, contrast.baseline, track.slice(located.index), onsetMs) ? located : null;
}

/** The row from which behaviour is normal again, if it is, and the canary if the change is still confined to one. */
export function recoveryOf(
  { canary, marks }: Drift,
  baseline: Slice,
  since: Track,
  test: ChangeTest,
): { from?: Row; canary: Label | null } {
  if (!canary) return { from: returnOf(marks, baseline, since, test), canary };
  const { labelled, absence, fate } = followCanary(canary, since);
  if (fate === 'running') return { from: returnOf(marks, baseline, new Track(labelled), test), canary };
  const rest = since.slice(since.length - absence);
  const recovered = fate === 'withdrawn' && isLike({ baseline, current: rest }, marks, test);
  return { from: recovered ? since.rows[rest.from] : undefined, canary: null };
}
