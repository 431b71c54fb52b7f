import { DEFAULT_ENVIRONMENT, type Fingerprint, type Gate } from '@agentdrift/contracts';
import { gateMarkdown, judgeGate, sharedPeriod, summarise, type Summary, type Timed } from '@agentdrift/engine';
import { parseSince, SINCE_FORMS } from '@agentdrift/traces';
import { CliError } from '../cli-error.js';
import { printable } from '../render/terminal.js';
import { readRunFile } from '../run-files.js';
import { fileLabel } from '../trace-files.js';

export interface GateFileOptions {
  since?: string;
  environment?: string;
  agent?: string;
}

const MAX_LISTED = 10;
/**
 * The gate gives no verdict if more than this share of traces is unreadable: those might be the very runs that failed.
 */
const MAX_LEFT_OUT = 0.01;

/** A run that is in the file twice counts once. */
async function readRuns(path: string, now: number): Promise<Fingerprint[]> {
  const runs = new Map<string, Fingerprint>();
  const { skipped } = await readRunFile(path, now, (run) => runs.set(run.run_id, run));
  if (skipped > (runs.size === 0 ? 0 : Math.max(1, MAX_LEFT_OUT * runs.size))) {
    throw new CliError(
      `Cannot judge ${fileLabel(path)}: ${skipped} of its ${skipped + runs.size} traces cannot be read.`,
    );
  }
  if (skipped > 0) console.error(`Left out ${skipped} of the traces in ${fileLabel(path)}.`);
  return [...runs.values()];
}

function only(
  runs: Fingerprint[],
  field: 'agent' | 'environment',
  chosen: string | undefined,
  path: string,
): Fingerprint[] {
  const found = [...new Set(runs.map((run) => run[field]))];
  if (found.length === 0 || (chosen === undefined && found.length === 1)) return runs;
  const value = chosen ?? (field === 'environment' ? DEFAULT_ENVIRONMENT : undefined);
  if (value !== undefined && found.includes(value)) return runs.filter((run) => run[field] === value);
  const problem = chosen === undefined ? `has more than one ${field}` : `has no run of the ${field} ${chosen}`;
  throw new CliError(
    printable(`${fileLabel(path)} ${problem}. Choose with --${field}: ${found.slice(0, MAX_LISTED).join(', ')}`),
  );
}

export async function gateFiles(
  baseline: string,
  candidate: string,
  options: GateFileOptions,
  now: number,
): Promise<{ gate: Gate; markdown: string }> {
  if (baseline === '-' && candidate === '-') throw new CliError('Only one of the two files can be standard input.');
  const since = options.since === undefined ? -Infinity : parseSince(options.since, now);
  if (Number.isNaN(since)) throw new CliError(`--since takes ${SINCE_FORMS}, not "${printable(options.since!)}".`);
  async function select(path: string): Promise<Fingerprint[]> {
    const ofAgent = only(await readRuns(path, now), 'agent', options.agent, path);
    return only(ofAgent, 'environment', options.environment, path).filter((run) => run.started_at >= since);
  }
  const [a, b] = [await select(baseline), await select(candidate)];

  const timed = (runs: Fingerprint[]): Timed[] => runs.map((run) => ({ at: run.started_at, runs: 1 }));
  const period = sharedPeriod(timed(a), timed(b));
  const judged = (runs: Fingerprint[]): Summary =>
    summarise(period ? runs.filter(({ started_at }) => started_at >= period.from && started_at <= period.to) : runs);
  const gate = judgeGate(judged(a), judged(b));
  const narrowed = gate.baseline_runs + gate.current_runs < a.length + b.length;
  return {
    gate,
    markdown: gateMarkdown(
      gate,
      { baseline: fileLabel(baseline), candidate: fileLabel(candidate) },
      narrowed ? period : null,
    ),
  };
}
