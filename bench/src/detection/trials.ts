import { DAY_MS } from '@agentdrift/contracts';
import { AGENTS } from './agents.js';
import { Dice } from './dice.js';
import { CHANGES, CONDITIONS, isCanary, OFFICE_GAP_MS, OFFICE_WEEK, STEADY } from './scenarios.js';
import type { Stream } from './simulate.js';
import { type Unit, UNIT_TRAFFIC, UNITS } from './units.js';

const CALM_RUNS = 8000;
const RUNS_TO_CATCH = 1000;
const OFFICE_RUNS_PER_DAY = DAY_MS / OFFICE_GAP_MS;
const SEASONAL_CHANGES = ['context 40% longer', 'tools 3 times slower'];
const KINDS = Object.keys(AGENTS);

export interface Trial extends Stream {
  set: 'steady traffic' | 'office week' | Unit;
  scenario: string;
  /** Alarms before this run are not counted. */
  countedFrom: number;
}

type Setting = Pick<Trial, 'set' | 'condition' | 'countedFrom'>;
type Course = Pick<Trial, 'scenario' | 'runs' | 'change'>;

const IN_STEADY_TRAFFIC: Setting = { set: 'steady traffic', condition: STEADY, countedFrom: 0 };
/** Two weeks show the rhythm twice. */
const IN_OFFICE_WEEK: Setting = { set: 'office week', condition: OFFICE_WEEK, countedFrom: 15 * OFFICE_RUNS_PER_DAY };
const inUnits = (unit: Unit): Setting => ({ set: unit, condition: UNIT_TRAFFIC[unit], countedFrom: 0 });

const calm = (runs: number): Course => ({ scenario: 'calm', runs });
const changed = (scenario: string, onset: number, announced: boolean): Course => ({
  scenario,
  runs: onset + RUNS_TO_CATCH,
  change: { twist: CHANGES[scenario]!, onset, announced },
});

/** Gives each trial a name and a seed of its own. A trial's runs depend on how many were drawn before it. */
export class TrialList {
  readonly trials: Trial[] = [];
  readonly dice: Dice;

  constructor(seed: number) {
    this.dice = new Dice(seed);
  }

  add(kind: string, setting: Setting, course: Course): void {
    const [name, seed] = [`${kind}-${this.trials.length}`, this.dice.uniform() * 2 ** 31];
    this.trials.push({ ...setting, ...course, name, seed, agent: AGENTS[kind]! });
  }

  addChange(kind: string, setting: Setting, scenario: string, announced: boolean): void {
    this.add(kind, setting, changed(scenario, 1000 + Math.floor(1000 * this.dice.uniform()), announced));
  }

  addCalmConditions(kind: string): void {
    for (const [scenario, condition] of Object.entries(CONDITIONS))
      this.add(kind, { ...IN_STEADY_TRAFFIC, condition }, { ...calm(CALM_RUNS), scenario });
  }

  addCalmUnits(unit: Unit, runs: number): void {
    for (const kind of KINDS) this.add(kind, inUnits(unit), calm(runs));
  }

  /** Each change once. The kinds of agent take turns, and about half of the changes come with a release. */
  addChangesInUnits(unit: Unit, changes: readonly string[]): void {
    changes.forEach((scenario, at) => {
      const announced = isCanary(scenario) || (at + Math.floor(at / KINDS.length)) % 2 === 0;
      this.addChange(KINDS[at % KINDS.length]!, inUnits(unit), scenario, announced);
    });
  }
}

export function qualityTrials(seed: number): Trial[] {
  const list = new TrialList(seed);
  for (const kind of KINDS) {
    list.addCalmConditions(kind);
    for (const scenario of Object.keys(CHANGES))
      for (const announced of [true, isCanary(scenario)]) list.addChange(kind, IN_STEADY_TRAFFIC, scenario, announced);
    // The change comes, unannounced, at some hour of the fourth week.
    for (const scenario of SEASONAL_CHANGES) {
      const onset = Math.floor((21 + 7 * list.dice.uniform()) * OFFICE_RUNS_PER_DAY);
      list.add(kind, IN_OFFICE_WEEK, changed(scenario, onset, false));
    }
  }
  for (const unit of UNITS) list.addChangesInUnits(unit, Object.keys(CHANGES));
  return list.trials;
}

/** Calm streams only, and other ones than the quality trials of the same seed. */
export function calibrationTrials(seed: number): Trial[] {
  const list = new TrialList(~seed);
  for (const kind of KINDS) {
    list.addCalmConditions(kind);
    list.add(kind, IN_OFFICE_WEEK, calm(28 * OFFICE_RUNS_PER_DAY));
  }
  for (const unit of UNITS) list.addCalmUnits(unit, 25_000);
  return list.trials;
}
