import { comesFromReplays, type Signal } from '../signals.js';
import { type Sample, signalSample } from '../summary/samples.js';
import type { Summary } from '../summary/summary.js';
import { testSides } from './evidence.js';
import { hasRecordingErrors, withoutOutliers } from './outliers.js';
import { matters, THREE_SIGMA } from './sizes.js';
import { formatNumber } from './wording.js';

/** A signal on the two sides of a comparison, as it is both tested and shown. Null where it was not recorded. */
export interface SignalSides {
  /** Its label mentions any outliers that were left out, so that sentences built from the label stay true. */
  signal: Signal;
  /** As in " without 2 outliers", or empty. */
  without: string;
  a: Sample | null;
  b: Sample | null;
}

/** Outliers are left out, unless there are enough of them to be a change themselves. */
export function sidesOf(signal: Signal, baseline: Summary | null, current: Summary): SignalSides {
  const summaries = [baseline, current];
  const [allA = null, allB = null] = summaries.map((summary) => summary && signalSample(summary, signal));
  const whole = { signal, without: '', a: allA, b: allB };
  // The signals that replays measure are bounded, so they have no outliers.
  if (!allA || !allB || comesFromReplays(signal)) return whole;
  const [a, b] = withoutOutliers(
    signal,
    { sample: allA, tally: baseline!.signals[signal.name]! },
    { sample: allB, tally: current.signals[signal.name]! },
  );
  const outliers = allA.n - a.n + (allB.n - b.n);
  if (outliers === 0) return whole;
  const isLarge = matters(signal);
  const areChange =
    outliers > 1 && isLarge(allA.mean, allB.mean) && testSides(signal.kind, [allA, allB], isLarge).p <= THREE_SIGMA;
  // If the baseline has recording errors, keeping them would make any regression look like an improvement.
  if (areChange && !hasRecordingErrors(allA, a, signal)) return whole;
  const without = ` without ${formatNumber(outliers)} ${outliers === 1 ? 'outlier' : 'outliers'}`;
  return { signal: { ...signal, label: signal.label + without }, without, a, b };
}
