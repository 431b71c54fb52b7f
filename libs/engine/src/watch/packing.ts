import type { Fingerprint } from '@agentdrift/contracts';
import { readRow, type Row } from './channels.js';

export const PAGE_RUNS = 125;
/** A metadata key with a different value in this many runs of a page is an id, which explains nothing. */
const ID_VALUES = 0.9 * PAGE_RUNS;

type Amount = number | null;
type Flag = boolean | null;
type Outcome = [Fingerprint['status'], Amount, Amount, Amount, Flag, Flag, Flag];
type Path = [trajectory: string, tools: string, steps: Amount, llmCalls: Amount, toolCalls: Amount];
type Labels = [models: string, versions: string, metadata: string];
type PackedRun = [
  placesSincePrevious: number,
  id: string,
  microsSincePrevious: number,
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

/** What its runs have in common is stored once. In paths and labels, each character stands for a name or a count. */
interface Page {
  agent: string;
  environment: string;
  names: string[];
  paths: Path[];
  outcomes: Outcome[];
  labels: Labels[];
  runs: PackedRun[];
}

/** Runs as compact JSON. */
export type PackedRuns = Page[];
export type PlacedRun = Pick<Row, 'run' | 'place'>;

/** Most full pages are the same from one look to the next, and are written back as they were read. */
const pagesByFirstRun = new WeakMap<Fingerprint, { page: Page; rows: PlacedRun[] }>();

const FIRST_CHARACTER = 35;
const SURROGATES = { from: 0xd800, count: 0x800 };

function toCharacter(number: number): string {
  const code = number + FIRST_CHARACTER;
  return String.fromCodePoint(code < SURROGATES.from ? code : code + SURROGATES.count);
}

function toNumbers(text: string): number[] {
  const numbers: number[] = [];
  for (let at = 0; at < text.length; at++) {
    const code = text.codePointAt(at)!;
    if (code > 0xffff) at++;
    numbers.push((code < SURROGATES.from ? code : code - SURROGATES.count) - FIRST_CHARACTER);
  }
  return numbers;
}

class Numbering<T extends string | unknown[]> {
  readonly items: T[] = [];
  private readonly numbers = new Map<string, number>();

  of(item: T): number {
    const key = typeof item === 'string' ? item : item.join(' ');
    let number = this.numbers.get(key);
    if (number === undefined) this.numbers.set(key, (number = this.items.push(item) - 1));
    return number;
  }
}

const micros = (run: Fingerprint | undefined): number => Math.round((run?.started_at ?? 0) * 1000);

function idKeys(rows: readonly PlacedRun[]): Set<string> {
  const values = new Map<string, Set<string>>();
  for (const { run } of rows) {
    for (const key in run.metadata) values.set(key, (values.get(key) ?? new Set<string>()).add(run.metadata[key]!));
  }
  return new Set([...values.keys()].filter((key) => values.get(key)!.size >= ID_VALUES));
}

function packPage(rows: readonly PlacedRun[]): Page {
  const [names, paths] = [new Numbering<string>(), new Numbering<Path>()];
  const [outcomes, labels] = [new Numbering<Outcome>(), new Numbering<Labels>()];
  const spell = (texts: readonly string[]): string =>
    texts.reduce((all, text) => all + toCharacter(names.of(text)), '');
  const ids = idKeys(rows);
  const runs = rows.map(({ run, place }, index): PackedRun => {
    let [tools, versions, metadata] = ['', '', ''];
    for (const [name, calls] of run.tools) tools += spell([name]) + toCharacter(calls);
    for (const key in run.versions) versions += spell([key, run.versions[key]!]);
    for (const key in run.metadata) if (!ids.has(key)) metadata += spell([key, run.metadata[key]!]);
    const { status, retries, errors, guardrail_blocks, refused, safety_flagged, schema_valid } = run;
    return [
      place - (rows[index - 1]?.place ?? 0),
      run.run_id,
      micros(run) - micros(rows[index - 1]?.run),
      paths.of([spell(run.trajectory), tools, run.steps, run.llm_calls, run.tool_calls]),
      outcomes.of([status, retries, errors, guardrail_blocks, refused, safety_flagged, schema_valid]),
      labels.of([spell(run.models), versions, metadata]),
      run.eval_score,
      run.latency_ms,
      run.input_tokens,
      run.output_tokens,
      run.cost_usd,
      run.response_chars,
    ];
  });
  const { agent, environment } = rows[0]!.run;
  return {
    agent,
    environment,
    names: names.items,
    paths: paths.items,
    outcomes: outcomes.items,
    labels: labels.items,
    runs,
  };
}

export function packRuns(rows: readonly PlacedRun[]): PackedRuns {
  const pages: Page[] = [];
  for (let from = 0; from < rows.length; from += PAGE_RUNS) {
    const some = rows.slice(from, from + PAGE_RUNS);
    const read = pagesByFirstRun.get(some[0]!.run);
    const isSame = ({ run, place }: PlacedRun, at: number): boolean =>
      run === some[at]!.run && place === some[at]!.place;
    pages.push(read?.rows.length === some.length && read.rows.every(isSame) ? read.page : packPage(some));
  }
  return pages;
}

function unpackPage(page: Page): PlacedRun[] {
  const nameOf = (number: number): string => page.names[number]!;
  function pairs<T>(text: string, valueOf: (number: number) => T): [string, T][] {
    const numbers = toNumbers(text);
    const paired: [string, T][] = [];
    for (let at = 0; at < numbers.length; at += 2) paired.push([nameOf(numbers[at]!), valueOf(numbers[at + 1]!)]);
    return paired;
  }
  const trajectories = page.paths.map((path) => toNumbers(path[0]).map(nameOf));
  const tools = page.paths.map((path) => pairs(path[1], Number));
  const labels = page.labels.map(([models, versions, metadata]) => ({
    models: toNumbers(models).map(nameOf),
    versions: Object.fromEntries(pairs(versions, nameOf)),
    metadata: Object.fromEntries(pairs(metadata, nameOf)),
  }));
  let [place, clock] = [0, 0];
  const rows = page.runs.map((packed) => {
    const [path, outcome, label] = [page.paths[packed[3]]!, page.outcomes[packed[4]]!, labels[packed[5]]!];
    const run: Fingerprint = {
      run_id: packed[1],
      agent: page.agent,
      environment: page.environment,
      conversation_id: null,
      user_id: null,
      started_at: (clock += packed[2]) / 1000,
      status: outcome[0],
      eval_score: packed[6],
      steps: path[2],
      llm_calls: path[3],
      tool_calls: path[4],
      retries: outcome[1],
      errors: outcome[2],
      guardrail_blocks: outcome[3],
      latency_ms: packed[7],
      input_tokens: packed[8],
      output_tokens: packed[9],
      cost_usd: packed[10],
      response_chars: packed[11],
      refused: outcome[4],
      safety_flagged: outcome[5],
      schema_valid: outcome[6],
      tools: tools[packed[3]]!,
      models: label.models,
      trajectory: trajectories[packed[3]]!,
      versions: label.versions,
      metadata: label.metadata,
    };
    return { run, place: (place += packed[0]) };
  });
  pagesByFirstRun.set(rows[0]!.run, { page, rows });
  return rows;
}

export const unpackRuns = (pages: PackedRuns): PlacedRun[] => pages.flatMap(unpackPage);
export const readRows = (runs: readonly PlacedRun[]): Row[] =>
  runs.map((placed) => ('scores' in placed ? (placed as Row) : readRow(placed.run, placed.place)));
export const unpackRows = (pages: PackedRuns): Row[] => readRows(unpackRuns(pages));

const [ID, SCORE] = [1, 6] as const;

export const rescored = (pages: PackedRuns, scores: ReadonlyMap<string, number>): PackedRuns =>
  pages.map((page) => ({
    ...page,
    runs: page.runs.map((run) => (scores.has(run[ID]) ? (run.with(SCORE, scores.get(run[ID])!) as PackedRun) : run)),
  }));
