import type { Finding } from '@agentdrift/contracts';
import { changeMultiple, presenceFinding, signalFinding } from '../comparison/findings.js';
import { worstFirst } from '../comparison/score.js';
import { describeMove, formatValue } from '../comparison/wording.js';
import { normalTwoSided } from '../stats/distributions.js';
import type { Moments, TestResult } from '../stats/two-sample.js';
import { fromScore, isYesOrNo, type Measure, ONE, type Tail } from './channels.js';
import { type Contrast, rawMean, type Shift } from './judge.js';
import { meanOf, type Slice, sumsOf } from './track.js';

const MOST_PER_SIGNAL = 5;

function testOf({ channel, move, evidence }: Shift): TestResult {
  const statistic = Math.sign(move) * Math.sqrt(2 * evidence);
  return { test: isYesOrNo(channel) ? 'g_test' : 'logistic_likelihood_ratio', statistic, p: normalTwoSided(statistic) };
}

function measureFinding(measure: Measure, shift: Shift, { baseline, current }: Contrast): Finding {
  const { signal, per } = measure;
  const sides = (level: (slice: Slice) => number): [Moments, Moments] =>
    [baseline, current].map((slice) => ({ n: sumsOf(measure, slice).n, mean: level(slice), variance: 0 })) as [
      Moments,
      Moments,
    ];
  const means = sides((slice) => rawMean(measure, slice));
  // A few extreme runs can hide, in the means, what happened to all the others.
  const hidden =
    shift.channel === measure &&
    measure.offset !== null &&
    Math.sign(shift.move) * changeMultiple(signal, means[0].mean, means[1].mean - means[0].mean) < 0.75;
  const shown = hidden ? sides((slice) => fromScore(measure, meanOf(sumsOf(measure, slice)))) : means;
  const label = `${signal.label}${per ? ` per ${per}` : ''}${hidden ? ' of a typical run' : ''}`;
  return signalFinding({ ...signal, label }, ...shown, testOf(shift));
}

function tailFinding(tail: Tail, shift: Shift, contrast: Contrast): Finding {
  const finding = measureFinding(tail.measure, shift, contrast);
  const [was, is] = [contrast.baseline, contrast.current].map((slice) => meanOf(sumsOf(tail, slice)) / ONE);
  const size = formatValue(fromScore(tail.measure, tail.from), tail.measure.signal.unit);
  return {
    ...finding,
    summary: `${finding.summary}: ${describeMove(`runs at ${size} or more`, 'share', was!, is!, null)}`,
  };
}

function findingOf(shift: Shift, contrast: Contrast): Finding {
  const { channel } = shift;
  if (channel.kind === 'measure') return measureFinding(channel, shift, contrast);
  if (channel.kind === 'tail') return tailFinding(channel, shift, contrast);
  const [a, b] = [contrast.baseline, contrast.current]
    .map((slice) => sumsOf(channel, slice))
    .map(({ sum, n }) => ({ hits: sum / ONE, n }));
  return presenceFinding({ signal: channel.family, subject: channel.name, a: a!, b: b! }, testOf(shift));
}

const isPerStep = ({ channel }: Shift): number => Number(channel.kind === 'measure' && channel.per !== null);

/** Worst first, with one finding for each signal: about the run's total, unless only the amount per step moved. */
export function findingsOf(shifts: readonly Shift[], contrast: Contrast): Finding[] {
  const findings: Finding[] = [];
  const stepsMoved = shifts.some(({ channel }) => channel.key === 'steps' || channel.key === 'llm_calls');
  const told = shifts.filter((shift) => !(stepsMoved && isPerStep(shift)));
  for (const shift of told.toSorted((a, b) => isPerStep(a) - isPerStep(b))) {
    const finding = findingOf(shift, contrast);
    const alike = findings.filter(({ signal }) => signal === finding.signal).length;
    if (alike < (finding.subject === null ? 1 : MOST_PER_SIGNAL)) findings.push({ ...finding, rule: 'watch' });
  }
  return worstFirst(findings);
}
