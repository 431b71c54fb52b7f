import type { Alarm } from './detectors.js';
import type { Outcome } from './outcomes.js';
import { isRamp } from './scenarios.js';
import type { Trial } from './trials.js';

export interface Figures {
  calmRuns: number;
  falseAlarms: number;
  changes: number;
  caught: number;
  medianDelay: number;
  p80Delay: number;
  medianOnsetError: number;
  repeats: number;
  blamedRightly: number;
}

const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0);
const mean = (values: readonly number[]): number => total(values) / values.length;
const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b || 0)[Math.floor(share * values.length)] ?? NaN;

const calmEnd = ({ change, runs }: Trial): number => change?.onset ?? runs;

export const falseAlarmsOf = ({ trial, alarms }: Outcome): Alarm[] =>
  alarms.filter(({ opened }) => opened >= trial.countedFrom && opened < calmEnd(trial));

/**
 * A delay is the number of units that sent a run from the onset up to the alarm, and is infinite for a missed change.
 * NaN stands for what a detector does not estimate.
 */
export function figuresOf(outcomes: readonly Outcome[]): Figures {
  const changes = outcomes.flatMap(({ trial, alarms, units }) => {
    const [first, ...later] = alarms.filter(({ opened }) => opened >= calmEnd(trial));
    return trial.change ? [{ ...trial.change, scenario: trial.scenario, first, repeats: later.length, units }] : [];
  });
  const delays = changes.map(({ first, onset, units }) =>
    first ? new Set(units.slice(onset, first.opened + 1)).size : Infinity,
  );
  const placed = changes.filter(({ first }) => first?.onset !== undefined);
  return {
    calmRuns: total(outcomes.map(({ trial }) => calmEnd(trial) - trial.countedFrom)),
    falseAlarms: outcomes.flatMap(falseAlarmsOf).length,
    changes: changes.length,
    caught: mean(delays.map((delay) => Number(Number.isFinite(delay)))),
    medianDelay: quantile(delays, 0.5),
    p80Delay: quantile(delays, 0.8),
    medianOnsetError: quantile(
      placed.map(({ first, onset }) => Math.abs(first!.onset! - onset)),
      0.5,
    ),
    repeats: mean(changes.filter(({ first, scenario }) => first && !isRamp(scenario)).map(({ repeats }) => repeats)),
    blamedRightly: mean(placed.map(({ first, announced }) => Number(first!.namesVersion === announced))),
  };
}
