import { byStart } from '@agentdrift/contracts';
import type { Arrival } from './arrival.entity.js';
import type { StoredRun } from './run-store.js';

/** Unix milliseconds. */
export interface IngestTimes {
  /** When the run was ingested. */
  received_at: number;
  /** It is judged once the pipeline has stored all that was ingested up to this time. */
  heldUntil: number;
}

/** One thing that an environment's summaries have to learn about a stored run. */
export interface RunChange {
  kind: Arrival['kind'];
  run: StoredRun;
  /** Absent for a change that no message brought, such as an erasure. The database's clock then gives both. */
  times?: IngestTimes;
}

/** The old run leaves its summaries, and the new one joins them: as a revision, if its watch has seen the old one. */
export function replacement(old: StoredRun, run: StoredRun, times?: IngestTimes): RunChange[] {
  const wasSeen = old.counted && old.environmentId === run.environmentId;
  return [
    { kind: 'removed', run: old, times },
    { kind: wasSeen ? 'revised' : 'new', run, times },
  ];
}

/** A row of the queue holds runs that were ingested within one such slot of time. */
export const SLOT_MS = 250;

/** A row is read whole, so a batch is split into parts of about this size. */
export const ROW_BYTES = 2 ** 20;

/** Changes that share a row of the queue. */
export interface ChangeGroup extends Partial<IngestTimes> {
  environmentId: number;
  kind: Arrival['kind'];
  segmentBy: string | null;
  newRuns: number;
  /** The JSON of each fingerprint that counts. */
  fingerprints: string[];
  bytes: number;
}

const byIngestTime = (a: RunChange, b: RunChange): number =>
  (a.times?.received_at ?? 0) - (b.times?.received_at ?? 0) || byStart(a.run.fingerprint, b.run.fingerprint);

/** Earlier runs go in earlier groups. */
export function groupChanges(changes: readonly RunChange[]): ChangeGroup[] {
  const groups = new Map<string, ChangeGroup>();
  let batchBytes = 0;
  for (const { kind, run, times } of changes.toSorted(byIngestTime)) {
    const { environmentId, segmentBy } = run;
    const slot = times && Math.floor(times.received_at / SLOT_MS);
    const key = `${Math.floor(batchBytes / ROW_BYTES)} ${slot} ${environmentId} ${kind} ${segmentBy && `=${segmentBy}`}`;
    let group = groups.get(key);
    if (!group) groups.set(key, (group = { environmentId, kind, segmentBy, newRuns: 0, fingerprints: [], bytes: 0 }));
    group.newRuns += kind === 'removed' ? -1 : 1;
    if (times) {
      group.received_at = times.received_at;
      group.heldUntil = Math.max(group.heldUntil ?? 0, times.heldUntil);
    }
    if (!run.counted) continue;
    const json = JSON.stringify(run.fingerprint);
    const bytes = Buffer.byteLength(json);
    group.fingerprints.push(json);
    group.bytes += bytes;
    batchBytes += bytes;
  }
  return [...groups.values()];
}
