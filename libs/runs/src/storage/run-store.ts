import type { Fingerprint, FingerprintedRun, Hash, Status } from '@agentdrift/contracts';
import type { Transaction } from '@agentdrift/platform';
import type { EnvironmentRef } from '../agents/environment.entity.js';

export interface StoredRun extends FingerprintedRun {
  environmentId: number;
  /** The start that its sender gave, in Unix milliseconds, if the run is filed at another time. */
  statedStart: number | null;
  /** Its agent's `segment_by` when it was first stored. It keeps that key, so that it leaves the summaries that it joined. */
  segmentBy: string | null;
}

export type RunPosition = Pick<Fingerprint, 'started_at' | 'run_id'>;

/** A run matches if it meets every condition that is given. */
export interface RunFilter {
  /** Unix milliseconds: from inclusive, to exclusive. */
  from?: number;
  to?: number;
  countedOnly?: boolean;
  status?: Status;
  tool?: string;
  versions?: Record<string, string>;
  metadata?: Record<string, string>;
  conversation_id?: string;
  user_id?: string;
  /** The project's keyed hash. With it, metadata and ids are also found where they are stored as hashes. */
  hash?: Hash;
}

export interface RunQuery extends RunFilter {
  environments: readonly EnvironmentRef[];
  /** By start, then by id. */
  order: 'newest' | 'oldest';
  limit: number;
  offset?: number;
  /** Only runs that come after this one in the chosen order. */
  after?: RunPosition;
}

export type PagedQuery = Omit<RunQuery, 'order' | 'offset'>;

/** A page ends with the run that takes it to this size, however few runs it has. */
export const PAGE_BYTES = 8 * 2 ** 20;

/** One step of a walk through a project's runs in the order of their ids. */
export interface RunScan {
  /** An empty string to begin. */
  afterId: string;
  /** How many runs to examine. */
  limit: number;
  /** Without it, every run matches. */
  anyOf?: readonly RunFilter[];
}

export interface ExpiryBatch {
  environmentId: number;
  arrivedBefore: Date;
  /** Only runs that start in this range are examined. Unix milliseconds: from inclusive, to exclusive. */
  from: number;
  to: number;
  limit: number;
}

/**
 * Holds one run for each id in a project. It decides nothing: counting once, revisions and late scores are in
 * `RunRepository`. A write takes the Postgres transaction that also queues the change for the summaries, and has to
 * take effect if and only if that commits. Starts are kept to the microsecond. Every adapter has to pass
 * `test/run-store.contract.ts`.
 */
export abstract class RunStore {
  /** Stores the runs whose ids are new, and gives those ids. Of concurrent calls with the same id, exactly one gets it. */
  abstract insert(tx: Transaction, projectId: number, runs: readonly StoredRun[]): Promise<Set<string>>;

  /** Reads those of the runs that exist, and keeps other writers from them until the transaction ends. */
  abstract lock(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<StoredRun[]>;

  /** Overwrites runs that the transaction has locked. Their time of arrival stays. */
  abstract replace(tx: Transaction, projectId: number, runs: readonly StoredRun[]): Promise<void>;

  /** Removes runs that the transaction has locked. */
  abstract remove(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<void>;

  /** Removes the earliest runs that have expired, and gives their starts. It may pass over locked runs. */
  abstract expire(tx: Transaction, expiry: ExpiryBatch): Promise<number[]>;

  /** Those of the runs that exist, in any order. */
  abstract get(projectId: number, runIds: readonly string[]): Promise<StoredRun[]>;

  /** When each of those that exist was first stored, which is what its retention counts from. */
  abstract arrivalTimes(projectId: number, runIds: readonly string[]): Promise<Map<string, Date>>;

  /** The start of the earliest run in each of the environments that has any. */
  abstract earliestStarts(environmentIds: readonly number[]): Promise<Map<number, number>>;

  abstract list(query: RunQuery, tx?: Transaction): Promise<StoredRun[]>;

  /** Every run that the query matches, oldest first, in pages that keep to `limit` and to `PAGE_BYTES`. */
  abstract pages(query: PagedQuery, tx?: Transaction): AsyncGenerator<StoredRun[]>;

  /** Gives the ids that match, and the last id that it examined, which is undefined at the end of the walk. */
  abstract scan(projectId: number, scan: RunScan): Promise<{ runIds: string[]; lastId: string | undefined }>;
}
