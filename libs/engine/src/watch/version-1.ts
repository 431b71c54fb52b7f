import type { Finding, Fingerprint } from '@agentdrift/contracts';
import type { Drift } from '../episodes/drift.js';
import type { Outcome } from './detector.js';
import { UNRECORDED } from './packing.js';
import type { ReleasesState } from './releases.js';
import type { RhythmState } from './rhythm.js';
import type { SamplerState } from './sampler.js';
import type { WeightedRun } from './series.js';
import type { WatchState } from './watch.js';

// How a watch was stored in format version 1, which had no `version` field. Scores were whole thousandths, and lists of
// numbers were strings with a character for each.

type Amount = number | null;
type Flag = boolean | null;

interface Page {
  agent: string;
  environment: string;
  names: string[];
  paths: [trajectory: string, tools: string, steps: Amount, llmCalls: Amount, toolCalls: Amount][];
  outcomes: [Fingerprint['status'], Amount, Amount, Amount, Flag, Flag, Flag][];
  labels: [models: string, versions: string, metadata: string][];
  /** The place and the start, in microseconds, are differences from the run before. */
  runs: [place: number, id: string, start: number, path: number, outcome: number, labels: number, ...Amount[]][];
}

export interface WatchStateV1 extends Pick<WatchState, 'lastCommitted' | 'sampledShare' | 'reported' | 'openFindings'> {
  version?: undefined;
  detector: {
    history: {
      judged: number;
      recent: Page[];
      archive: Page[];
      rhythm: { hour: number; levels: [key: string, levels: string][] };
      releases: ReleasesState;
    };
    baselines: {
      pin: Page[] | null;
      frozen: Page[] | null;
      earlier: { leftAt: number; runs: Page[] }[];
      acceptedField: string | null;
    };
    drift: Drift | null;
    episodes: number;
    thresholdFindings: Finding[];
  };
  sampler: SamplerState;
  tail: Page[];
  withheld: { since: number; runs: Page[] } | null;
  outcome: Outcome;
}

export const V1_SCORE_SCALE = 1000;

/** The codes start at 35, and skip the surrogates. */
const numbersIn = (text: string): number[] =>
  Array.from(text, (character) => character.codePointAt(0)!).map((code) => (code < 0xd800 ? code : code - 0x800) - 35);

function readPage({ agent, environment, names, paths, outcomes, labels, runs }: Page): Omit<WeightedRun, 'weight'>[] {
  const nameOf = (number: number): string => names[number]!;
  const pairsIn = <T>(text: string, valueOf: (number: number) => T): [string, T][] =>
    numbersIn(text).flatMap((number, at, all): [string, T][] =>
      at % 2 ? [] : [[nameOf(number), valueOf(all[at + 1]!)]],
    );
  let [place, micros] = [0, 0];
  return runs.map(([placeStep, run_id, microsStep, path, outcome, label, ...amounts]) => {
    const [trajectory, tools, steps, llm_calls, tool_calls] = paths[path]!;
    const [status, retries, errors, guardrail_blocks, refused, safety_flagged, schema_valid] = outcomes[outcome]!;
    const [models, versions, metadata] = labels[label]!;
    const [
      eval_score = null,
      latency_ms = null,
      input_tokens = null,
      output_tokens = null,
      cost_usd = null,
      response_chars = null,
    ] = amounts;
    const run: Fingerprint = {
      ...UNRECORDED,
      run_id,
      agent,
      environment,
      status,
      steps,
      llm_calls,
      tool_calls,
      retries,
      errors,
      guardrail_blocks,
      refused,
      safety_flagged,
      schema_valid,
      eval_score,
      latency_ms,
      input_tokens,
      output_tokens,
      cost_usd,
      response_chars,
      started_at: (micros += microsStep) / 1000,
      tools: pairsIn(tools, Number),
      models: numbersIn(models).map(nameOf),
      trajectory: numbersIn(trajectory).map(nameOf),
      versions: Object.fromEntries(pairsIn(versions, nameOf)),
      metadata: Object.fromEntries(pairsIn(metadata, nameOf)),
    };
    return { run, place: (place += placeStep) };
  });
}

export const readRunsV1 = (pages: readonly Page[]): Omit<WeightedRun, 'weight'>[] => pages.flatMap(readPage);

/** A level's code was 36 more than its size, and a further 25,001 more below zero. Lower codes were hours with no runs. */
export function readRhythmV1({ hour, levels }: WatchStateV1['detector']['history']['rhythm']): RhythmState {
  const levelOf = (character: string): number | null => {
    const code = character.charCodeAt(0) - 36;
    return code < 0 ? null : code > 25_000 ? 25_001 - code : code;
  };
  const keysOf = (key: string): string[] => (key === 'runs' ? ['any tool_use', 'any transition'] : [key]);
  return {
    hour,
    levels: levels.flatMap(([key, text]) =>
      keysOf(key).map((name): RhythmState['levels'][number] => [name, text.split('').map(levelOf)]),
    ),
    totals: [],
  };
}
