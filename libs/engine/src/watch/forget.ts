import { type Fingerprint, ERASED, type Segment } from '@agentdrift/contracts';
import { type PackedRuns, packRuns, unpackRuns } from './packing.js';

/** What is to be forgotten. */
export interface Forgotten {
  hasRun(runId: string): boolean;
  /** The metadata value that all the runs had, if they were chosen by one. */
  metadata?: { key: string; value: string };
}

type Json = Record<string, unknown>;

type Page = PackedRuns[number];

const isPage = (value: Json): value is Json & Page => Array.isArray(value.runs) && Array.isArray(value.labels);

/** The watch's note of an episode that it has described. Its digest is JSON, with run ids in it. */
const isReported = (value: Json): value is Json & { digest: string } =>
  typeof value.digest === 'string' && typeof value.resolved === 'boolean';

function withoutIdentities(page: Page, forgotten: Forgotten): Page {
  const { metadata } = forgotten;
  const isForgotten = (run: Fingerprint): boolean =>
    forgotten.hasRun(run.run_id) || (metadata !== undefined && run.metadata[metadata.key] === metadata.value);
  const rows = unpackRuns([page]);
  if (!rows.some(({ run }) => isForgotten(run))) return page;
  const anonymous = (run: Fingerprint): Fingerprint =>
    isForgotten(run) ? { ...run, run_id: ERASED, metadata: {} } : run;
  return packRuns(rows.map(({ run, place }) => ({ run: anonymous(run), place })))[0]!;
}

/** An explanation may name the forgotten value as its segment, and in its sentence, which a notice repeats. */
function withoutSegment(object: Json, { metadata }: Forgotten): Json {
  const where = ((object.explanation as Json | undefined) ?? object).where as Segment | null | undefined;
  if (where?.source !== 'metadata' || where.field !== metadata?.key || where.value !== metadata.value) return object;
  const cleaned = { ...object };
  if (typeof object.summary === 'string')
    cleaned.summary = object.summary.replace(`${where.field} ${where.value}`, () => `${where.field} ${ERASED}`);
  if (object.where) cleaned.where = null;
  return cleaned;
}

function forgetField(key: string, value: unknown, forgotten: Forgotten): unknown {
  if (Array.isArray(value) && key.startsWith('typical_')) return value.filter((id: string) => !forgotten.hasRun(id));
  if (typeof value !== 'string') return forgetRuns(value, forgotten);
  return key.endsWith('run_id') && forgotten.hasRun(value) ? ERASED : value;
}

/**
 * A copy of a watch's state, or of any JSON that holds episodes, without the ids and metadata of some runs. Their
 * numbers stay in the watch's sample, so that forgetting opens and ends no episode.
 */
export function forgetRuns<Value>(value: Value, forgotten: Forgotten): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item: unknown) => forgetRuns(item, forgotten)) as Value;
  const object = value as Json;
  if (isPage(object)) return withoutIdentities(object, forgotten) as Value;
  if (isReported(object))
    return { ...object, digest: JSON.stringify(forgetRuns(JSON.parse(object.digest), forgotten)) } as Value;
  const entries = Object.entries(withoutSegment(object, forgotten));
  return Object.fromEntries(entries.map(([key, field]) => [key, forgetField(key, field, forgotten)])) as Value;
}

/** Every run that {@link forgetRuns} could forget. */
export function mentionedRuns(value: unknown): string[] {
  const runIds = new Set<string>();
  forgetRuns(value, { hasRun: (runId) => !runIds.add(runId) });
  return [...runIds];
}
