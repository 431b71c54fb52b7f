import { type CallMeasures, type Pair, PASSING_DISTANCE, type ReplayAssessment } from '@agentdrift/contracts';
import {
  addMeasurement,
  comesFromReplays,
  directionOf,
  emptySummary,
  formatValue,
  judgeDimensions,
  momentsOf,
  signalNamed,
  type Summary,
  type Thresholds,
} from '@agentdrift/engine';

type Dimension = ReplayAssessment['dimensions'][number];

export interface Baselines {
  /** The target's pinned baseline. */
  pin: Summary | null;
  /** What its latest completed self-run measured. */
  selfRun: { signals: Summary['signals']; toolAgreement: number | null } | null;
}

const PAIRED_SIGNALS: [signal: string, measure: keyof CallMeasures][] = [
  ['latency_ms', 'latency_ms'],
  ['input_tokens', 'input_tokens'],
  ['output_tokens', 'output_tokens'],
  ['cost_usd', 'cost_usd'],
  ['response_chars', 'response_chars'],
  ['refusal_rate', 'refused'],
  ['safety_flag_rate', 'safety_flagged'],
  ['schema_validity', 'schema_valid'],
];
/** With more errors than this share, the answers that are left prove too little. */
const MAX_ERRORS = 0.1;
const MIN_TOOL_PAIRS = 5;

const percent = (share: number): string => formatValue(share, 'share');
const shareOf = <Item>(items: readonly Item[], counts: (item: Item) => boolean): number | null =>
  items.length === 0 ? null : items.filter(counts).length / items.length;
const meanOf = (summary: Summary, signal: string): number | undefined => momentsOf(summary, signalNamed(signal)!)?.mean;

/** The two signals that only replays measure. */
export function measureMeaning(pairs: readonly Pair[]): Summary {
  const summary = emptySummary();
  for (const { distance } of pairs) {
    if (distance === null) continue;
    addMeasurement(summary, 'semantic_distance', distance);
    addMeasurement(summary, 'quality_score', Number(distance <= PASSING_DISTANCE));
  }
  return summary;
}

/** A session counts for a signal only if both of its sides recorded it. */
function bothSides(pairs: readonly Pair[]): { recorded: Summary; replayed: Summary } {
  const [recorded, replayed] = [emptySummary(), measureMeaning(pairs)];
  for (const pair of pairs) {
    for (const [signal, measure] of PAIRED_SIGNALS) {
      const [a, b] = [pair.recorded[measure], pair.replayed?.[measure]];
      if (a === null || b == null) continue;
      addMeasurement(recorded, signal, Number(a));
      addMeasurement(replayed, signal, Number(b));
    }
  }
  return { recorded, replayed };
}

/** A pin describes runs and a replay describes calls, so they compare only where a run is one call. */
const describesCalls = (pin: Summary): boolean => meanOf(pin, 'steps') === 1 && meanOf(pin, 'llm_calls') === 1;

function judge(recorded: Summary, replayed: Summary, { pin, selfRun }: Baselines, thresholds: Thresholds): Dimension[] {
  const pinned = Object.entries(pin?.signals ?? {}).filter(
    ([name]) => describesCalls(pin!) || comesFromReplays(signalNamed(name)!),
  );
  const sources = { pin: Object.fromEntries(pinned), self_run: selfRun?.signals ?? {}, recorded: recorded.signals };
  const signals = { ...sources.recorded, ...sources.self_run, ...sources.pin };
  return judgeDimensions({ ...emptySummary(), signals }, replayed, thresholds).dimensions.map((dimension) => {
    const against =
      (['pin', 'self_run', 'recorded'] as const).find((source) => sources[source][dimension.signal]) ?? null;
    const whyUnknown = dimension.current === null ? 'It was not measured' : 'No self-run has completed before';
    return { ...dimension, against, reason: dimension.status === 'unknown' ? whyUnknown : dimension.reason };
  });
}

function regressions(dimensions: readonly Dimension[]): string[] {
  return dimensions.flatMap(({ signal, label, unit, status, baseline, current }) =>
    status === 'drift' && directionOf(signalNamed(signal)!, current! - baseline!) !== 'better'
      ? [`${label} went from ${formatValue(baseline!, unit)} to ${formatValue(current!, unit)}`]
      : [],
  );
}

function doubts(pairs: readonly Pair[], dimensions: readonly Dimension[], { warn_threshold }: Thresholds): string[] {
  const found: string[] = [];
  const errors = pairs.filter(({ error }) => error !== null).length;
  if (errors > MAX_ERRORS * pairs.length) found.push(`${errors} of ${pairs.length} sessions ended in an error`);
  const { current, baseline, within_noise } = dimensions.find(({ signal }) => signal === 'quality_score')!;
  if (current === null) {
    if (pairs.some(({ identical, error }) => !identical && error === null))
      found.push('The answers differ, and with no embeddings model their meaning was not compared');
  } else if (baseline === null && 1 - current >= warn_threshold) {
    found.push(`Quality is ${percent(current)}, and no earlier self-run says how much is normal`);
  } else if (within_noise && current < baseline!) {
    found.push(`Quality fell from ${percent(baseline!)} to ${percent(current)}, but on too few sessions to be sure`);
  }
  return found;
}

/** Compares a replay's answers with the recorded ones and with the target's baseline. */
export function assess(pairs: readonly Pair[], baselines: Baselines, thresholds: Thresholds): ReplayAssessment {
  const { recorded, replayed } = bothSides(pairs);
  const dimensions = judge(recorded, replayed, baselines, thresholds);
  const [failures, unproven] = [regressions(dimensions), doubts(pairs, dimensions, thresholds)];
  const withTools = pairs.filter(({ tools }) => tools !== null);
  const agreement = shareOf(withTools, ({ tools }) => tools !== 'different');
  const usual = baselines.selfRun?.toolAgreement;
  if (agreement !== null && agreement < (usual ?? 1) * (1 - Math.min(0.99, thresholds.drift_threshold))) {
    const isSure = usual != null && withTools.length >= MIN_TOOL_PAIRS;
    const before = usual == null ? '' : `, against ${percent(usual)} in the latest self-run`;
    (isSure ? failures : unproven).push(
      `Tool calls agree in ${percent(agreement)} of ${withTools.length} pairs${before}`,
    );
  }
  return {
    verdict: failures.length > 0 ? 'fail' : unproven.length > 0 ? 'inconclusive' : 'pass',
    reasons: [...failures, ...unproven],
    tool_agreement: agreement,
    argument_agreement: shareOf(withTools, ({ tools }) => tools === 'same'),
    paired: PAIRED_SIGNALS.flatMap(([name]) => {
      const signal = signalNamed(name)!;
      const [a, b] = [momentsOf(recorded, signal), momentsOf(replayed, signal)];
      const { label, unit } = signal;
      return a && b ? [{ signal: name, label, unit, pairs: a.n, recorded: a.mean, replayed: b.mean }] : [];
    }),
    dimensions,
  };
}
