import type { Fingerprint } from '@agentdrift/contracts';
import { type Signal, signalNamed, SIGNALS } from '../signals.js';
import { sum } from '../stats/sample.js';
import type { Moments } from '../stats/two-sample.js';
import { GroupCounter } from './group-counter.js';
import { addGroups, filterGroups, type Groups, hashOf, NAME_TABLES, offsetOf } from './groups.js';
import { readPath } from './path.js';
import { addPattern, addPatterns, capPatterns, emptyPatterns, type Patterns } from './patterns.js';
import { addTally, addValue, hasAllBinSums, isEmptyTally, type Sign, type Tally, tallyMoments } from './tally.js';
import { addUsage, addUse, capUsage, emptyUsage, isOverflow, type Usage } from './usage.js';

/**
 * Aggregate statistics of many runs, as plain JSON. Summaries can be added and subtracted, and do not depend on
 * batching or order.
 */
export interface Summary {
  runs: number;
  signals: Record<string, Tally>;
  tools: Usage;
  /** Every run whose steps were recorded has one, so `transitions.runs` counts those runs. */
  transitions: Usage;
  models: Usage;
  patterns: Patterns;
  /** Runs that an older version summarised, and the measurements of replays, are in no group. */
  groups?: Groups;
}

const MAX_NAMES = { tools: 300, transitions: 1000, models: 100 };
const RUNS_BETWEEN_CAPS = 128;

export function emptySummary(): Summary {
  return {
    runs: 0,
    signals: {},
    tools: emptyUsage(),
    transitions: emptyUsage(),
    models: emptyUsage(),
    patterns: emptyPatterns(),
  };
}

function cap(summary: Summary): Summary {
  for (const table of NAME_TABLES) {
    const [usage, columns = {}] = [summary[table], summary.groups?.[table]];
    capUsage(usage, MAX_NAMES[table]);
    if (usage.other) for (const name of Object.keys(columns)) if (isOverflow(usage, name)) delete columns[name];
  }
  capPatterns(summary.patterns);
  return summary;
}

function measure({ signals }: Summary, signal: Signal, value: number | null, sign: Sign, counter?: GroupCounter): void {
  if (value === null || !Number.isFinite(value)) return;
  const tally = (signals[signal.name] ??= { n: 0, sum: 0 });
  const whole = addValue(tally, signal, value, sign);
  counter?.add('counts', signal.name, 1);
  counter?.add('sums', signal.name, whole);
  if (tally.n === 0 && isEmptyTally(tally)) delete signals[signal.name];
}

function record(summary: Summary, run: Fingerprint, counter: GroupCounter): void {
  const { tools, transitions, models, patterns } = summary;
  summary.runs++;
  for (const signal of SIGNALS) measure(summary, signal, signal.read(run), 1, counter);

  let calls = 0;
  for (const tool of run.tools) calls += tool[1];
  for (const [name, uses] of run.tools) {
    if (addUse(tools, name, uses, calls)) counter.add('tools', name, 1);
    if (calls > 0) counter.addToMix(hashOf(name), uses / calls);
  }
  if (calls > 0) {
    tools.runs++;
    counter.endMix('tools');
  }

  for (const model of run.models) if (addUse(models, model, 1, run.models.length)) counter.add('models', model, 1);
  if (run.models.length > 0) {
    models.runs++;
    counter.add('counts', 'models', 1);
  }

  if (run.steps === null) return;
  const path = readPath(run, patterns.depth);
  for (const { name, hash, uses } of path.transitions) {
    if (addUse(transitions, name, uses, path.moves)) counter.add('transitions', name, 1);
    counter.addToMix(hash, uses / path.moves);
  }
  transitions.runs++;
  counter.endMix('transitions');
  addPattern(patterns, path.pattern, 1);
}

function fill(summary: Summary, runs: readonly Fingerprint[]): Summary {
  if (runs.length === 0) return summary;
  const counter = new GroupCounter(runs);
  runs.forEach((run, index) => {
    counter.begin(index);
    record(summary, run, counter);
    if (summary.runs % RUNS_BETWEEN_CAPS === 0) cap(summary);
  });
  cap(summary);
  summary.groups = counter.finish((table, name) => isOverflow(summary[table], name));
  return summary;
}

export const summarise = (runs: Iterable<Fingerprint>): Summary => fill(emptySummary(), [...runs]);

/** Patterns cost more than all the rest, and only a report's table reads them. */
export const summariseWithoutPatterns = (runs: Iterable<Fingerprint>): Summary =>
  fill({ ...emptySummary(), patterns: { depth: 0, runs: {} } }, [...runs]);

/** Changes `summary` and returns it. A sign of -1 takes the run out again. For many runs, `summarise` is far quicker. */
export const addRun = (summary: Summary, run: Fingerprint, sign: Sign = 1): Summary =>
  addSummary(summary, summarise([run]), sign);

function setGroups(summary: Summary, groups: Groups | undefined): void {
  if (groups) summary.groups = groups;
  else delete summary.groups;
}

/** Changes `into` and returns it; it shares nothing with `other` afterwards. */
export function addSummary(into: Summary, other: Summary, sign: Sign = 1): Summary {
  into.runs += sign * other.runs;
  for (const name in other.signals) {
    const tally = (into.signals[name] ??= { n: 0, sum: 0 });
    addTally(tally, other.signals[name]!, sign);
    if (isEmptyTally(tally)) delete into.signals[name];
  }
  addUsage(into.tools, other.tools, sign);
  addUsage(into.transitions, other.transitions, sign);
  addUsage(into.models, other.models, sign);
  addPatterns(into.patterns, other.patterns, sign);
  if (other.groups) setGroups(into, addGroups(into.groups, other.groups, sign));
  return cap(into);
}

/**
 * Applies a change to `stored` in place, and returns it. A run that an older release summarised is in no group and no
 * bin sum, so subtracting it would leave negative totals there. Those are dropped.
 */
export function addToStored(stored: Summary, change: Summary): Summary {
  const grouped = stored.groups ? sum(stored.groups.runs.slice(offsetOf(stored.groups, 'slices'))) : 0;
  const hasOlderRuns = grouped < stored.runs;
  const { signals, groups } = addSummary(stored, change);
  if (!hasOlderRuns) return stored;
  for (const tally of Object.values(signals)) if (!hasAllBinSums(tally)) delete tally.binSums;
  const hasRuns = (position: number): boolean => groups!.runs[position]! > 0;
  setGroups(stored, groups && filterGroups(groups, hasRuns));
  return stored;
}

/** Adds a value that comes from a replay, not from a run: `summary.runs` stays as it is. */
export function addMeasurement(summary: Summary, name: string, value: number, sign: Sign = 1): Summary {
  const signal = signalNamed(name);
  if (!signal) throw new RangeError(`There is no signal named ${name}`);
  measure(summary, signal, value, sign);
  return summary;
}

/** Null when no value of the signal was recorded. */
export function momentsOf(summary: Summary, signal: Signal): Moments | null {
  const tally = summary.signals[signal.name];
  return tally && tally.n > 0 ? tallyMoments(tally, signal) : null;
}
