import { type DimensionVerdict, DRIFT_STATUSES, type DriftStatus, type Finding } from '@agentdrift/contracts';
import { dominantUnit, testSides } from '../comparison/evidence.js';
import { signalFinding } from '../comparison/findings.js';
import { worstFirst } from '../comparison/score.js';
import { sidesOf } from '../comparison/signal-sides.js';
import { matters, reaches, THREE_SIGMA } from '../comparison/sizes.js';
import { signalRow } from '../comparison/tables.js';
import { formatValue } from '../comparison/wording.js';
import { comesFromReplays, type Dimension, DIMENSIONS } from '../signals.js';
import type { Summary } from '../summary/summary.js';

export interface Thresholds {
  warn_threshold: number;
  drift_threshold: number;
  noise_guard: boolean;
}

export interface DimensionsJudgement {
  /** The worst of the dimensions that could be judged. */
  status: DriftStatus;
  dimensions: DimensionVerdict[];
  /** One for each dimension at `drift`. */
  findings: Finding[];
}

const percent = (share: number): string => formatValue(share, 'share');

function whyUnknown(dimension: Dimension, pinned: Summary | null, hasBaseline: boolean): string {
  if (!pinned) return 'No baseline is pinned';
  if (comesFromReplays(dimension))
    return `No replay completed in ${hasBaseline ? 'this period' : "the baseline's range"}`;
  return hasBaseline ? 'No run recorded it in this period' : 'No run of the baseline recorded it';
}

function judge(
  dimension: Dimension,
  pinned: Summary | null,
  current: Summary,
  thresholds: Thresholds,
): [DimensionVerdict, Finding?] {
  const sides = sidesOf(dimension, pinned, current);
  const { signal, without, a, b } = sides;
  const change = a && b ? Math.abs(b.mean - a.mean) / Math.max(Math.abs(a.mean), dimension.floor) : null;
  const verdict = (status: DriftStatus, reason: string, withinNoise = false): DimensionVerdict => ({
    ...signalRow(sides),
    status,
    change,
    within_noise: withinNoise,
    reason,
  });
  if (!a || !b || change === null) return [verdict('unknown', whyUnknown(dimension, pinned, a !== null))];

  const warn = thresholds.warn_threshold;
  const drift = Math.max(warn, thresholds.drift_threshold);
  const moved = `A change of ${percent(change)}${without}`;
  if (change === 0) return [verdict('stable', `No change${without}`)];
  if (!reaches(change, warn)) return [verdict('stable', `${moved} is below the warn threshold of ${percent(warn)}`)];
  if (!reaches(change, drift)) return [verdict('warn', `${moved} reaches the warn threshold of ${percent(warn)}`)];

  const reason = `${moved} reaches the drift threshold of ${percent(drift)}`;
  const result = testSides(signal.kind, [a, b], matters(signal));
  if (thresholds.noise_guard && result.p > THREE_SIGMA) {
    const source = dominantUnit(signal.kind, [a, b], matters(signal));
    return [
      verdict(
        'warn',
        `${reason}, but ${source ? `rests on one ${source === 'users' ? 'user' : 'conversation'}` : 'is within noise'}`,
        true,
      ),
    ];
  }
  const severity = reaches(change, 2 * drift) ? 'high' : 'medium';
  return [verdict('drift', reason), { ...signalFinding(signal, a, b, result), severity, rule: 'threshold' }];
}

/** The nine dimensions against a pinned baseline. */
export function judgeDimensions(pinned: Summary | null, current: Summary, thresholds: Thresholds): DimensionsJudgement {
  const judged = DIMENSIONS.map((dimension) => judge(dimension, pinned, current, thresholds));
  const dimensions = judged.map(([verdict]) => verdict);
  return {
    status: DRIFT_STATUSES.findLast((status) => dimensions.some((verdict) => verdict.status === status))!,
    dimensions,
    findings: worstFirst(judged.flatMap(([, finding]) => finding ?? [])),
  };
}
