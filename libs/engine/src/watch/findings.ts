import type { Finding } from '@agentdrift/contracts';
import { changeMultiple, presenceFinding, signalFinding } from '../comparison/findings.js';
import { worstFirst } from '../comparison/score.js';
import { describeMove, formatValue, midSentence } from '../comparison/wording.js';
import { normalTwoSided } from '../stats/distributions.js';
import { sampleMoments } from '../stats/sample.js';
import type { Moments, Proportion, TestResult } from '../stats/two-sample.js';
import type { ChangeTest, Result } from './change-test.js';
import { zOf } from './evidence.js';
import { isAmount, isYesOrNo, type Measure, type Series, seriesNamed, type Tail } from './series.js';
import { type Contrast, moveOf, plainMean, recordedRuns, type Slice, valuesOf } from './track.js';

// The tests weigh runs and take logarithms. A finding's numbers do neither: they are plain facts about the runs.

const MAX_PER_FAMILY = 5;

function testOf({ series, move, evidence }: Result): TestResult {
  const statistic = Math.sign(move) * zOf(evidence);
  return { test: isYesOrNo(series) ? 'g_test' : 'logistic_likelihood_ratio', statistic, p: normalTwoSided(statistic) };
}

const sides = <T>({ baseline, current }: Contrast, of: (slice: Slice) => T): [T, T] => [of(baseline), of(current)];

function median(values: readonly number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

function proportionOf(series: Series, slice: Slice): Proportion {
  const n = recordedRuns(series, slice);
  return { hits: Math.round(n * plainMean(series, slice)), n };
}

function measureFinding(measure: Measure, result: Result, contrast: Contrast): Finding {
  const { signal, per } = measure;
  const values = sides(contrast, (slice) => valuesOf(measure, slice));
  const means = values.map(sampleMoments) as [Moments, Moments];
  const medians = values.map((some) => ({ n: some.length, mean: median(some), variance: 0 })) as [Moments, Moments];
  const size = ([a, b]: [Moments, Moments]): number =>
    Math.sign(moveOf(measure, contrast)) * changeMultiple(signal, a.mean, b.mean - a.mean);
  // A few extreme runs can hide, in the means, what happened to all the others.
  const isHidden =
    result.series.kind === 'measure' && isAmount(measure) && size(means) < 0.75 && size(medians) > size(means);
  const label = `${isHidden ? `Median ${midSentence(signal.label)}` : signal.label}${per ? ` per ${per.each}` : ''}`;
  return signalFinding({ ...signal, label }, ...(isHidden ? medians : means), testOf(result));
}

/** A ratio says that its two parts moved apart. The finding is about the part that did the moving, if one clearly did. */
function partThatMoved(measure: Measure, contrast: Contrast, test: ChangeTest): Measure {
  if (!measure.per) return measure;
  const [total, divisor] = [measure.signal.name, measure.per.signal].map(seriesNamed) as [Measure, Measure];
  const explains = (part: Measure, sign: number): boolean =>
    (sign * moveOf(part, contrast)) / moveOf(measure, contrast) > 1 / 2 &&
    (sign * test.seasonalMove(part, contrast)) / test.seasonalMove(measure, contrast) > 1 / 2;
  return explains(total, 1) ? total : explains(divisor, -1) ? divisor : measure;
}

export function findingOf(result: Result, contrast: Contrast, test: ChangeTest): Finding {
  const { series } = result;
  const finding =
    series.kind === 'trait'
      ? presenceFinding(
          {
            signal: series.family.name,
            subject: series.name,
            a: proportionOf(series, contrast.baseline),
            b: proportionOf(series, contrast.current),
          },
          testOf(result),
        )
      : measureFinding(
          series.kind === 'tail' ? series.measure : partThatMoved(series, contrast, test),
          result,
          contrast,
        );
  return { ...finding, rule: 'watch' };
}

/** As in "Runs with steps of 30 or more rose from 0.2% to 5%". */
export function describeTail(tail: Tail, contrast: Contrast): string {
  const { label, unit } = tail.measure.signal;
  const [was, is] = sides(contrast, (slice) => plainMean(tail, slice));
  return describeMove(
    `Runs with ${midSentence(label)} of ${formatValue(tail.from, unit)} or more`,
    'share',
    was,
    is,
    null,
  );
}

const isRatio = ({ series }: Result): number => Number(series.kind === 'measure' && series.per !== null);

/** Worst first, with one finding for each signal. A ratio is left out when its divisor has a finding of its own. */
export function findingsOf(results: readonly Result[], contrast: Contrast, test: ChangeTest): Finding[] {
  const findings: Finding[] = [];
  for (const result of results.toSorted((a, b) => isRatio(a) - isRatio(b))) {
    const { series } = result;
    const finding = findingOf(result, contrast, test);
    const count = (name: string | undefined): number => findings.filter(({ signal }) => signal === name).length;
    if (series.kind === 'measure' && count(series.per?.signal) > 0 && partThatMoved(series, contrast, test) === series)
      continue;
    if (count(finding.signal) < (finding.subject === null ? 1 : MAX_PER_FAMILY)) findings.push(finding);
  }
  return worstFirst(findings);
}
