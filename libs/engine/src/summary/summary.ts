import type { Fingerprint } from '@agentdrift/contracts';
import { type Signal, signalNamed, SIGNALS } from '../signals.js';
import type { Moments } from '../stats/two-sample.js';
import { readPath } from './path.js';
import { addPattern, addPatterns, capPatterns, emptyPatterns, type Patterns } from './patterns.js';
import { addTally, addValue, isEmptyTally, type Sign, type Tally, tallyMoments } from './tally.js';
import { addUsage, addUse, capUsage, emptyUsage, type Usage } from './usage.js';

/** Many runs as plain JSON. Summaries add and subtract, and do not depend on batches or order. */
export interface Summary {
  runs: number;
  signals: Record<string, Tally>;
  tools: Usage;
  /** Every run whose steps were recorded has one, so `transitions.runs` counts those runs. */
  transitions: Usage;
  models: Usage;
  patterns: Patterns;
}

const MOST_TOOLS = 300;
const MOST_TRANSITIONS = 1000;
const MOST_MODELS = 100;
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
  capUsage(summary.tools, MOST_TOOLS);
  capUsage(summary.transitions, MOST_TRANSITIONS);
  capUsage(summary.models, MOST_MODELS);
  capPatterns(summary.patterns);
  return summary;
}

function measure({ signals }: Summary, signal: Signal, value: number | null, sign: Sign): void {
  if (value === null || !Number.isFinite(value)) return;
  const tally = (signals[signal.name] ??= { n: 0, sum: 0 });
  addValue(tally, signal, value, sign);
  if (tally.n === 0 && isEmptyTally(tally)) delete signals[signal.name];
}

/** Says whether the run brought a new name. */
function record(summary: Summary, run: Fingerprint, sign: Sign): boolean {
  const { tools, transitions, models, patterns } = summary;
  let grew = false;
  summary.runs += sign;
  for (const signal of SIGNALS) measure(summary, signal, signal.read(run), sign);

  let calls = 0;
  for (const tool of run.tools) calls += tool[1];
  if (calls > 0) tools.runs += sign;
  for (const tool of run.tools) grew = addUse(tools, tool[0], tool[1], calls, sign) || grew;

  if (run.models.length > 0) models.runs += sign;
  for (const model of run.models) grew = addUse(models, model, 1, run.models.length, sign) || grew;

  if (run.steps === null) return grew;
  const path = readPath(run, patterns.depth);
  transitions.runs += sign;
  for (const { name, uses } of path.transitions) grew = addUse(transitions, name, uses, path.moves, sign) || grew;
  return addPattern(patterns, path.pattern, sign) || grew;
}

function fill(summary: Summary, runs: Iterable<Fingerprint>): Summary {
  for (const run of runs) {
    record(summary, run, 1);
    if (summary.runs % RUNS_BETWEEN_CAPS === 0) cap(summary);
  }
  return cap(summary);
}

export const summarise = (runs: Iterable<Fingerprint>): Summary => fill(emptySummary(), runs);

/** Patterns cost more than all the rest, and only a report's table reads them. */
export const summariseWithoutPatterns = (runs: Iterable<Fingerprint>): Summary =>
  fill({ ...emptySummary(), patterns: { depth: 0, runs: {} } }, runs);

/** Changes `summary` and returns it. A sign of -1 takes the run out again. */
export function addRun(summary: Summary, run: Fingerprint, sign: Sign = 1): Summary {
  return record(summary, run, sign) ? cap(summary) : summary;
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
  return cap(into);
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
