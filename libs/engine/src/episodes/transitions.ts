import type { Finding } from '@agentdrift/contracts';
import { LEAST_CURRENT_RUNS } from '../comparison/findings.js';
import { type Channel, channelNamed, MEASURES, type Row } from '../watch/channels.js';
import { Contrast, type Judge } from '../watch/judge.js';
import { locate, locateCanary, type Located } from '../watch/onset.js';
import { followCanary, hasLasted, isLike, LINGERING_EVIDENCE, returnOf } from '../watch/recovery.js';
import { hasLabel, type Label } from '../watch/releases.js';
import type { Change } from '../watch/search.js';
import { meanOf, rowsOf, type Slice, sumsOf, Track } from '../watch/track.js';
import type { Drift } from './drift.js';

const SUPPORTING = { channels: 2, evidence: 8 };
const LASTING_EVIDENCE = 4;
const FURTHER_STEP = 1.5;

export function locateChange({ channel, contrast, canary }: Change, history: Slice, judge: Judge): Located {
  if (canary) return locateCanary(canary, contrast, history);
  const others = judge.shifts(contrast, SUPPORTING.evidence).filter((shift) => shift.channel.key !== channel.key);
  return locate([channel, ...others.slice(0, SUPPORTING.channels).map((shift) => shift.channel)], contrast, history);
}

/** A dimension that comes from replays has no runs to place it by, so it begins with the latest. */
export function locateThreshold({ signal }: Finding, pin: Slice, recent: Track): Located {
  const channel = MEASURES.find(({ key }) => key === signal);
  const last = recent.length - 1;
  if (channel && last >= LEAST_CURRENT_RUNS)
    return locate([channel], new Contrast(pin, recent.slice()), recent.slice());
  return { index: channel ? 0 : last, earliest: 0, latest: last, changes: [], canary: null };
}

/** With no version change, a brief burst must open nothing. */
export const mayOpen = ({ changes, marks, onset }: Drift, baseline: Slice, since: Track): boolean =>
  changes.length > 0 || hasLasted(marks[0]!, baseline, since.slice(), Date.parse(onset.latest), LASTING_EVIDENCE);

/** More traffic on the version that brought a change is the same change. */
function isRollout(version: Label, { channel, contrast }: Change, judge: Judge): boolean {
  const labelled = (slice: Slice): Slice => new Track(rowsOf(slice).filter((row) => hasLabel(row, version))).slice();
  const within = new Contrast(labelled(contrast.baseline), labelled(contrast.current));
  const share = (side: 'baseline' | 'current'): number => within[side].to / (contrast[side].to - contrast[side].from);
  return share('current') > share('baseline') && !judge.shift(channel, within, LINGERING_EVIDENCE);
}

const categoryOf = (channel: Channel): string | undefined =>
  channel.kind === 'trait' ? undefined : (channel.kind === 'tail' ? channel.measure : channel).signal.category;

/** A ramp goes on, and a changed agent's rhythm is not quite the old one: a small step further is no news. */
function isMoreOfTheSame({ marks }: Drift, { channel, contrast, move }: Change, judge: Judge): boolean {
  if (channel.kind !== 'measure' || !marks.some(({ key }) => categoryOf(channelNamed(key)) === categoryOf(channel)))
    return false;
  const least = judge.leastMove(channel, meanOf(sumsOf(channel, contrast.baseline)), Math.sign(move));
  return Math.abs(judge.seasonalMove(channel, contrast)) < FURTHER_STEP * least;
}

function hasOneVersion({ track: { rows }, from }: Slice): boolean {
  return Object.entries(rows.at(-1)!.run.versions).every(([field, value]) => hasLabel(rows[from]!, { field, value }));
}

/** A change within an episode is a new one when it leads away from the baseline, not back towards it. */
export function furtherChange(
  drift: Drift,
  change: Change,
  baseline: Slice,
  history: Slice,
  judge: Judge,
): Located | null {
  const { channel, contrast, move } = change;
  const fromBaseline = judge.shift(channel, new Contrast(baseline, contrast.current), LINGERING_EVIDENCE);
  if (!fromBaseline || fromBaseline.move * move <= 0) return null;
  if (drift.changes.some(({ field, to }) => isRollout({ field, value: to }, change, judge))) return null;
  const isMinor = isMoreOfTheSame(drift, change, judge);
  if (isMinor && !change.canary && hasOneVersion(history)) return null;
  const located = locateChange(change, history, judge);
  if (located.changes.length > 0) return located;
  if (isMinor) return null;
  const { track } = history;
  const onsetMs = track.rows[located.latest]!.run.started_at;
  return hasLasted(
    { key: channel.key, move },
    contrast.baseline,
    track.slice(located.index),
    onsetMs,
    LINGERING_EVIDENCE,
  )
    ? located
    : null;
}

/** The row from which behaviour is normal again, if it is, and the canary if the change is still confined to one. */
export function recoveryOf(
  { canary, marks }: Drift,
  baseline: Slice,
  since: Track,
  judge: Judge,
): { from?: Row; canary: Label | null } {
  if (!canary) return { from: returnOf(marks, baseline, since, judge), canary };
  const { labelled, absence, fate } = followCanary(canary, since);
  if (fate === 'running') return { from: returnOf(marks, baseline, new Track(labelled), judge), canary };
  const rest = since.slice(since.length - absence);
  const recovered = fate === 'withdrawn' && isLike(new Contrast(baseline, rest), marks, judge);
  return { from: recovered ? since.rows[rest.from] : undefined, canary: null };
}
