import type { Fingerprint, FingerprintedRun, ReceivedRun } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { idsOf } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import { ArrivalRepository } from './arrival.repository.js';
import { LateScoreRow } from './late-score.entity.js';
import { type IngestTimes, replacement, type RunChange } from './run-changes.js';
import { type ExpiryBatch, RunStore, type StoredRun } from './run-store.js';
import { microseconds } from './stored-fingerprint.js';

export interface NewRun extends FingerprintedRun, IngestTimes, Pick<ReceivedRun, 'stated_start'> {
  environmentId: number;
}

/** A stored run, with the start that its sender gave in place of the one that it is filed at. */
export interface StatedRun {
  fingerprint: Fingerprint;
  revision: number;
}

const idOf = ({ fingerprint }: FingerprintedRun): string => fingerprint.run_id;

/** For each id, its highest revision; of equal ones, the first to be ingested. */
function latestRevisions(runs: readonly NewRun[]): Map<string, NewRun> {
  const latest = new Map<string, NewRun>();
  for (const run of runs) {
    const other = latest.get(idOf(run));
    if (!other || (run.revision - other.revision || other.received_at - run.received_at) > 0)
      latest.set(idOf(run), run);
  }
  return latest;
}

function toStore(run: NewRun, segmentBy: string | null): StoredRun {
  const { block_id, revision, counted, environmentId, stated_start } = run;
  // A message from before fingerprints had fields for their ids holds them only in its metadata.
  const fingerprint = 'user_id' in run.fingerprint ? run.fingerprint : withIds(run.fingerprint);
  const isMoved = stated_start != null && microseconds(stated_start) !== microseconds(fingerprint.started_at);
  const statedStart = isMoved ? stated_start : null;
  return { fingerprint, block_id, revision, counted, environmentId, statedStart, segmentBy };
}

const withIds = (fingerprint: Fingerprint): Fingerprint => ({ ...fingerprint, ...idsOf(fingerprint) });

/**
 * Decides every change to the stored runs. The transaction that changes a run also queues that change for the
 * summaries, so each run counts once, whichever part of a call is repeated.
 */
@Injectable()
export class RunRepository {
  constructor(
    private readonly database: Database,
    private readonly store: RunStore,
    private readonly arrivals: ArrivalRepository,
  ) {}

  /** Stores each run once, and replaces it only with a higher revision. Gives the number of runs whose ids were new. */
  async record(projectId: number, runs: readonly NewRun[]): Promise<number> {
    if (runs.length === 0) return 0;
    const latest = latestRevisions(runs);
    const inserted = await this.insertNew(projectId, [...latest.values()]);
    const revisions = [...latest.values()].filter((run) => run.revision > 0 && !inserted.has(idOf(run)));
    await this.change(projectId, revisions.map(idOf), (stored) =>
      stored.flatMap((old) => {
        const run = latest.get(idOf(old))!;
        return run.revision > old.revision ? replacement(old, toStore(run, old.segmentBy), run) : [];
      }),
    );
    // Most projects have none, and asking that costs a fraction of looking for each run's.
    if (await this.database.manager.existsBy(LateScoreRow, { project_id: projectId }))
      await this.applyLateScores(projectId, [...latest.keys()]);
    return inserted.size;
  }

  /** By id. */
  async asStated(projectId: number, runIds: readonly string[]): Promise<Map<string, StatedRun>> {
    return new Map(
      (await this.store.get(projectId, runIds)).map(({ fingerprint, statedStart, revision }) => [
        fingerprint.run_id,
        { fingerprint: { ...fingerprint, started_at: statedStart ?? fingerprint.started_at }, revision },
      ]),
    );
  }

  /** Gives each of these runs the score that was sent apart from it, if there is one. Its revision stays the same. */
  async applyLateScores(projectId: number, runIds: readonly string[]): Promise<void> {
    const scoresOf = async (ids: readonly string[], tx: Transaction): Promise<Map<string, number>> => {
      const rows = await tx.findBy(LateScoreRow, { project_id: projectId, run_id: Any([...ids]) });
      return new Map(rows.map(({ run_id, score }) => [run_id, score]));
    };
    const scored = await scoresOf(runIds, this.database.manager);
    await this.change(projectId, [...scored.keys()], async (stored, tx) => {
      // Read again under the runs' locks, so that an older score cannot overwrite a newer one.
      const scores = await scoresOf(stored.map(idOf), tx);
      return stored.flatMap((old) => {
        const eval_score = scores.get(idOf(old));
        if (eval_score === undefined || eval_score === old.fingerprint.eval_score) return [];
        return replacement(old, { ...old, fingerprint: { ...old.fingerprint, eval_score } });
      });
    });
  }

  /** Removes the runs, which leave their summaries at their agents' next looks. Gives those that existed. */
  async erase(tx: Transaction, projectId: number, runIds: readonly string[]): Promise<StoredRun[]> {
    const erased = await this.store.lock(tx, projectId, runIds);
    await this.store.remove(tx, projectId, runIds);
    await this.arrivals.add(
      tx,
      erased.map((run) => ({ kind: 'removed', run })),
    );
    return erased;
  }

  /** Removes runs from their agent's count, but not from its summaries. Gives their starts. */
  expire(expiry: ExpiryBatch): Promise<number[]> {
    return this.database.transaction(async (tx) => {
      const starts = await this.store.expire(tx, expiry);
      await this.arrivals.addExpired(tx, expiry.environmentId, starts.length);
      return starts;
    });
  }

  private async insertNew(projectId: number, runs: readonly NewRun[]): Promise<Set<string>> {
    const segmentKeys = await this.segmentKeys(runs);
    const changes = runs.map((run): RunChange => {
      return { kind: 'new', run: toStore(run, segmentKeys.get(run.environmentId) ?? null), times: run };
    });
    return this.database.transaction(async (tx) => {
      const stored = changes.map(({ run }) => run);
      const inserted = await this.store.insert(tx, projectId, stored);
      const made = changes.filter(({ run }) => inserted.has(idOf(run)));
      await this.arrivals.add(tx, made);
      return inserted;
    });
  }

  /** Locks those of the runs that exist, then stores and queues the replacements that `decide` gives. */
  private async change(
    projectId: number,
    runIds: readonly string[],
    decide: (stored: StoredRun[], tx: Transaction) => RunChange[] | Promise<RunChange[]>,
  ): Promise<void> {
    if (runIds.length === 0) return;
    await this.database.transaction(async (tx) => {
      const changes = await decide(await this.store.lock(tx, projectId, runIds), tx);
      if (changes.length === 0) return;
      const replacements = changes.filter(({ kind }) => kind !== 'removed').map(({ run }) => run);
      await this.store.replace(tx, projectId, replacements);
      await this.arrivals.add(tx, changes);
    });
  }

  /** The `segment_by` of each run's agent, by environment. It is not cached, so a new key applies from the next run on. */
  private async segmentKeys(runs: readonly NewRun[]): Promise<Map<number, string | null>> {
    const rows = await this.database.query<{ id: number; key: string | null }[]>(
      `SELECT environments.id, settings ->> 'segment_by' AS key
       FROM environments JOIN agents ON agents.id = agent_id WHERE environments.id = ANY($1)`,
      [[...new Set(runs.map(({ environmentId }) => environmentId))]],
    );
    return new Map(rows.map(({ id, key }) => [id, key]));
  }
}
