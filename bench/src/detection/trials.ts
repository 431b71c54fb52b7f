import { DAY_MS } from '@agentdrift/contracts';
import { AGENTS } from './agents.js';
import type { Alarm } from './detectors.js';
import { Dice } from './dice.js';
import { CHANGES, CONDITIONS, isCanary, isRamp, OFFICE_WEEK, STEADY } from './scenarios.js';
import type { Stream } from './simulate.js';

const CALM_RUNS = 8000;
const RUNS_TO_CATCH = 1000;
const OFFICE_RUNS_PER_DAY = DAY_MS / OFFICE_WEEK.gapMs;
const SEASONAL_CHANGES = ['context 40% longer', 'tools 3 times slower'];

export interface Trial extends Stream {
  set: 'steady traffic' | 'office week';
  scenario: string;
  /** Alarms before this run are not counted. */
  countedFrom: number;
}

export function trialsOf(seed: number): Trial[] {
  const dice = new Dice(seed);
  const trials: Trial[] = [];
  for (const [kind, agent] of Object.entries(AGENTS)) {
    const add = (trial: Omit<Trial, 'name' | 'seed' | 'agent'>): void => {
      trials.push({ ...trial, name: `${kind}-${trials.length}`, agent, seed: dice.uniform() * 2 ** 31 });
    };
    const changed = (
      scenario: string,
      onset: number,
      announced: boolean,
    ): Pick<Trial, 'scenario' | 'runs' | 'change'> => ({
      scenario,
      runs: onset + RUNS_TO_CATCH,
      change: { twist: CHANGES[scenario]!, onset, announced },
    });
    const steady = { set: 'steady traffic', countedFrom: 0 } as const;
    for (const [scenario, condition] of Object.entries(CONDITIONS))
      add({ ...steady, scenario, condition, runs: CALM_RUNS });
    for (const scenario of Object.keys(CHANGES)) {
      for (const announced of [true, isCanary(scenario)]) {
        add({
          ...steady,
          condition: STEADY,
          ...changed(scenario, 1000 + Math.floor(1000 * dice.uniform()), announced),
        });
      }
    }
    // Two weeks show the rhythm twice. The change comes, unannounced, at some hour of the fourth.
    for (const scenario of SEASONAL_CHANGES) {
      const onset = Math.floor((21 + 7 * dice.uniform()) * OFFICE_RUNS_PER_DAY);
      add({
        set: 'office week',
        condition: OFFICE_WEEK,
        countedFrom: 15 * OFFICE_RUNS_PER_DAY,
        ...changed(scenario, onset, false),
      });
    }
  }
  return trials;
}

export interface Outcome {
  trial: Trial;
  alarms: Alarm[];
}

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

/** NaN for what a detector does not estimate. A change that was missed has an infinite delay. */
export function figuresOf(outcomes: readonly Outcome[]): Figures {
  const calmEnd = ({ change, runs }: Trial): number => change?.onset ?? runs;
  const changes = outcomes.flatMap(({ trial, alarms }) => {
    const [first, ...later] = alarms.filter(({ opened }) => opened >= calmEnd(trial));
    return trial.change ? [{ ...trial.change, scenario: trial.scenario, first, repeats: later.length }] : [];
  });
  const delays = changes.map(({ first, onset }) => (first ? first.opened - onset + 1 : Infinity));
  const placed = changes.filter(({ first }) => first?.onset !== undefined);
  return {
    calmRuns: total(outcomes.map(({ trial }) => calmEnd(trial) - trial.countedFrom)),
    falseAlarms: total(
      outcomes.map(
        ({ trial, alarms }) =>
          alarms.filter(({ opened }) => opened >= trial.countedFrom && opened < calmEnd(trial)).length,
      ),
    ),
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
