import { formatNumber, groupBy } from '@agentdrift/engine';
import { falseAlarmsOf, figuresOf } from './figures.js';
import type { Outcome } from './outcomes.js';

type Row = Record<string, string>;

const shown = (value: number): string =>
  Number.isNaN(value) ? '' : value === Infinity ? 'never' : formatNumber(value);

export function qualityRow(outcomes: readonly Outcome[]): Row {
  const figures = figuresOf(outcomes);
  return {
    'calm runs': shown(figures.calmRuns),
    'false per 100k': shown((1e5 * figures.falseAlarms) / figures.calmRuns),
    changes: shown(figures.changes),
    caught: shown(figures.caught),
    'median delay': shown(figures.medianDelay),
    'p80 delay': shown(figures.p80Delay),
    'onset error': shown(figures.medianOnsetError),
    repeats: shown(figures.repeats),
    'version right': shown(figures.blamedRightly),
  };
}

/** A column for each detector. The count stands beside the rate, because a rate from two or three episodes is rough. */
export function calibrationRow(outcomes: readonly Outcome[]): Row {
  const row: Row = {};
  for (const [detector, own] of groupBy(outcomes, ({ detector }) => detector)) {
    const { calmRuns, falseAlarms } = figuresOf(own);
    row['calm runs'] = shown(calmRuns);
    row[detector] = `${shown((1e5 * falseAlarms) / calmRuns)} (${falseAlarms})`;
  }
  return row;
}

export function printTable(
  title: string,
  outcomes: readonly Outcome[],
  keyOf: (outcome: Outcome) => string,
  rowOf: (outcomes: readonly Outcome[]) => Row,
): void {
  console.log(title);
  console.table(Object.fromEntries([...groupBy(outcomes, keyOf)].map(([key, some]) => [key, rowOf(some)])));
}

export function printFalseEpisodes(title: string, outcomes: readonly Outcome[]): void {
  const lines = outcomes.flatMap((outcome) => {
    const { traffic, trial } = outcome;
    const scenario = trial.change ? `before "${trial.scenario}"` : trial.scenario;
    return falseAlarmsOf(outcome).map(
      ({ opened, sentence }) => `  ${traffic}; ${scenario}; ${trial.name}, run ${opened}: ${sentence}`,
    );
  });
  console.log([`${title}: ${lines.length}`, ...lines].join('\n'));
}
