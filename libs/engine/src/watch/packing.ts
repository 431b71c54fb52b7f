import type { Fingerprint } from '@agentdrift/contracts';
import { readRow, type Row } from './channels.js';

/** A value that only one run has, such as a request id, explains nothing. It is kept while a second may follow. */
const LONE_METADATA_RUNS = 100;

type Amount = number | null;
type PackedRun = [
  place: number,
  id: string,
  sincePrevious: number,
  path: number,
  outcome: number,
  labels: number,
  score: Amount,
  latency: Amount,
  input: Amount,
  output: Amount,
  cost: Amount,
  chars: Amount,
];

/** Runs as compact JSON. What many runs have in common is stored once, as a text of name numbers. */
export interface PackedRuns {
  agent: string;
  environment: string;
  names: string[];
  paths: string[];
  outcomes: string[];
  labels: string[];
  runs: PackedRun[];
}

export type PlacedRun = Pick<Row, 'run' | 'place'>;

class Numbering {
  private readonly numbers = new Map<string, number>();

  readonly of = (text: string): number => {
    if (!this.numbers.has(text)) this.numbers.set(text, this.numbers.size);
    return this.numbers.get(text)!;
  };

  get texts(): string[] {
    return [...this.numbers.keys()];
  }
}

const micros = (run: Fingerprint | undefined): number => Math.round((run?.started_at ?? 0) * 1000);

function sharedMetadata(rows: readonly PlacedRun[]): (entry: [string, string]) => boolean {
  const counts = new Map<string, number>();
  for (const { run } of rows) {
    for (const key in run.metadata)
      counts.set(`${key}=${run.metadata[key]}`, (counts.get(`${key}=${run.metadata[key]}`) ?? 0) + 1);
  }
  return ([key, value]) => counts.get(`${key}=${value}`)! > 1;
}

export function packRuns(rows: readonly PlacedRun[]): PackedRuns {
  const [names, paths, outcomes, labels] = [new Numbering(), new Numbering(), new Numbering(), new Numbering()];
  const numbered = (texts: readonly string[]): string => texts.map(names.of).join(' ');
  const isShared = sharedMetadata(rows);
  const runs = rows.map(({ run, place }, index): PackedRun => {
    const tools = run.tools.map(([name, calls]) => `${names.of(name)} ${calls}`).join(' ');
    const metadata = Object.entries(run.metadata).filter(
      (entry) => rows.length - index <= LONE_METADATA_RUNS || isShared(entry),
    );
    const { status, retries, errors, guardrail_blocks, refused, safety_flagged, schema_valid } = run;
    return [
      place - (rows[index - 1]?.place ?? 0),
      run.run_id,
      micros(run) - micros(rows[index - 1]?.run),
      paths.of(
        `${numbered(run.trajectory)},${tools},${run.steps ?? ''},${run.llm_calls ?? ''},${run.tool_calls ?? ''}`,
      ),
      outcomes.of(JSON.stringify([status, retries, errors, guardrail_blocks, refused, safety_flagged, schema_valid])),
      labels.of(
        `${numbered(run.models)},${numbered(Object.entries(run.versions).flat())},${numbered(metadata.flat())}`,
      ),
      run.eval_score,
      run.latency_ms,
      run.input_tokens,
      run.output_tokens,
      run.cost_usd,
      run.response_chars,
    ];
  });
  const { agent = '', environment = '' } = rows[0]?.run ?? {};
  return {
    agent,
    environment,
    names: names.texts,
    paths: paths.texts,
    outcomes: outcomes.texts,
    labels: labels.texts,
    runs,
  };
}

const numbers = (text = ''): number[] => (text === '' ? [] : text.split(' ').map(Number));
const amount = (text = ''): Amount => (text === '' ? null : Number(text));

function pairs<T>(items: readonly T[]): [T, T][] {
  const paired: [T, T][] = [];
  for (let at = 0; at < items.length; at += 2) paired.push([items[at]!, items[at + 1]!]);
  return paired;
}

export function unpackRuns(packed: PackedRuns): PlacedRun[] {
  const named = (text?: string): string[] => numbers(text).map((number) => packed.names[number]!);
  const paths = packed.paths.map((text) => {
    const [trajectory, tools, steps, llmCalls, toolCalls] = text.split(',');
    const calls = pairs(numbers(tools)).map(([name, count]): [string, number] => [packed.names[name]!, count]);
    return {
      trajectory: named(trajectory),
      calls,
      steps: amount(steps),
      llm: amount(llmCalls),
      tool: amount(toolCalls),
    };
  });
  const outcomes = packed.outcomes.map(
    (text) =>
      JSON.parse(text) as [
        Fingerprint['status'],
        Amount,
        Amount,
        Amount,
        boolean | null,
        boolean | null,
        boolean | null,
      ],
  );
  const labels = packed.labels.map((text) => {
    const [models, versions, metadata] = text.split(',').map(named);
    return {
      models: models!,
      versions: Object.fromEntries(pairs(versions!)),
      metadata: Object.fromEntries(pairs(metadata!)),
    };
  });
  let [place, clock] = [0, 0];
  return packed.runs.map((row) => {
    const [path, outcome, label] = [paths[row[3]]!, outcomes[row[4]]!, labels[row[5]]!];
    const run: Fingerprint = {
      run_id: row[1],
      agent: packed.agent,
      environment: packed.environment,
      started_at: (clock += row[2]) / 1000,
      status: outcome[0],
      eval_score: row[6],
      steps: path.steps,
      llm_calls: path.llm,
      tool_calls: path.tool,
      retries: outcome[1],
      errors: outcome[2],
      guardrail_blocks: outcome[3],
      latency_ms: row[7],
      input_tokens: row[8],
      output_tokens: row[9],
      cost_usd: row[10],
      response_chars: row[11],
      refused: outcome[4],
      safety_flagged: outcome[5],
      schema_valid: outcome[6],
      tools: path.calls,
      models: label.models,
      trajectory: path.trajectory,
      versions: label.versions,
      metadata: label.metadata,
    };
    return { run, place: (place += row[0]) };
  });
}

export const unpackRows = (packed: PackedRuns): Row[] =>
  unpackRuns(packed).map(({ run, place }) => readRow(run, place));
