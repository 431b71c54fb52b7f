import {
  type ErasuresQuery,
  type ErasureView,
  type Hash,
  isLabelKey,
  type NewErasure,
  WITHHELD,
} from '@agentdrift/contracts';
import type { Label } from '@agentdrift/engine';
import {
  bindingOf,
  Database,
  deleteBatch,
  Keyring,
  ROWS_PER_DELETE,
  textArray,
  type Transaction,
} from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IsNull, MoreThan, Raw, type SelectQueryBuilder } from 'typeorm';
import { ErasedTrace } from './erased-trace.entity.js';
import { ErasureLabel } from './erasure-label.entity.js';
import { ErasureTarget } from './erasure-target.entity.js';
import { ErasureRecord } from './erasure.entity.js';
import { PRIVACY_DELAY_MS, PrivacyRepository } from '../privacy.repository.js';
import type { Cursor, ErasureStage } from '../stages.js';
import { Tombstones } from '../tombstones.js';
import { SEALED } from '../sealed-columns.js';

/** Time for every replica to learn of the tombstone, and to finish writing the runs that it accepted before. */
const START_DELAY_MS = PRIVACY_DELAY_MS + 2000;

/** A run that was assembled from spans has its trace's id, with a number after it if the trace made several. */
const FROM_TRACE = /^([\da-f]{32})(?:-\d+)?$/;

export interface Erasure {
  id: string;
  projectId: number;
  subject: NewErasure;
  /** The project's keyed hash. */
  hash: Hash;
  stage: ErasureStage | null;
  cursor: Cursor;
}

/** Recognises what the erasure is to remove, whenever it arrived. */
export const tombstoneOf = ({ subject, hash }: Erasure): Tombstones =>
  new Tombstones([{ subject, before: Infinity }], hash);

type ErasureRow = Omit<ErasureView, 'requested_at' | 'finished_at'> & { requested_at: Date; finished_at: Date | null };

/** By the database's clock, which all replicas share. */
const fromNow = (ms: number) => (): string => `now() + ${ms} * interval '1 ms'`;

const viewed = (manager: Transaction): SelectQueryBuilder<ErasureRecord> =>
  manager
    .createQueryBuilder(ErasureRecord, 'erasure')
    .select(`id, kind, subject, CASE WHEN finished_at <= now() THEN 'done' ELSE 'running' END AS status`)
    .addSelect('runs, requested_by, requested_at, finished_at');

const view = ({ requested_at, finished_at, ...row }: ErasureRow): ErasureView => ({
  ...row,
  requested_at: requested_at.toISOString(),
  finished_at: row.status === 'done' ? finished_at!.toISOString() : null,
});

function shownSubject(subject: NewErasure): string {
  if (subject.kind === 'run') return subject.run_id;
  if (subject.kind === 'agent') return subject.agent;
  if (subject.kind === 'project') return subject.project;
  return subject.kind === 'metadata' && isLabelKey(subject.key) ? subject.key : WITHHELD;
}

/** Each erasure's record and tombstone and, while it runs, its progress and what it has found. */
@Injectable()
export class ErasureRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly privacy: PrivacyRepository,
  ) {}

  async create(projectId: number, subject: NewErasure, actor: string): Promise<ErasureView> {
    const tombstone = await this.keyring.seal(bindingOf(SEALED.tombstones, projectId), JSON.stringify(subject));
    return this.database.transaction(async (tx) => {
      await this.privacy.revise(tx, projectId);
      const { identifiers } = await tx.insert(ErasureRecord, {
        project_id: projectId,
        kind: subject.kind,
        subject: shownSubject(subject),
        tombstone,
        requested_by: actor,
        resume_at: fromNow(START_DELAY_MS),
      });
      return view((await viewed(tx).where(identifiers[0]!).getRawOne<ErasureRow>())!);
    });
  }

  async find(projectId: number, id: string): Promise<ErasureView | undefined> {
    const row = await viewed(this.database.manager).where({ project_id: projectId, id }).getRawOne<ErasureRow>();
    return row && view(row);
  }

  async list(projectId: number, { limit, offset }: ErasuresQuery): Promise<ErasureView[]> {
    const newest = viewed(this.database.manager).where({ project_id: projectId }).orderBy('requested_at', 'DESC');
    return (await newest.limit(limit).offset(offset).getRawMany<ErasureRow>()).map(view);
  }

  /** The running erasure that has waited longest for its turn. */
  async due(): Promise<Erasure | undefined> {
    const record = await this.database.manager.findOne(ErasureRecord, {
      where: { finished_at: IsNull(), resume_at: Raw((column) => `${column} <= now()`) },
      order: { resume_at: 'ASC' },
    });
    if (!record) return undefined;
    const { id, project_id: projectId, stage, cursor, tombstone } = record;
    const { hash } = await this.privacy.of(projectId);
    return { id, projectId, stage, cursor, hash, subject: await this.privacy.openSubject(projectId, tombstone!) };
  }

  async advance({ id, stage, cursor }: Erasure, pauseMs: number): Promise<void> {
    await this.database.manager.update(ErasureRecord, id, { stage, cursor, resume_at: fromNow(pauseMs) });
  }

  /** It counts as finished from when every replica takes new runs of its subject again. */
  finish({ id, projectId }: Erasure): Promise<void> {
    return this.database.transaction(async (tx) => {
      await this.privacy.revise(tx, projectId);
      await tx.update(ErasureRecord, id, { stage: null, cursor: null, finished_at: fromNow(PRIVACY_DELAY_MS) });
    });
  }

  async addRuns({ id }: Erasure, runIds: readonly string[]): Promise<void> {
    if (runIds.length === 0) return;
    const sql = 'INSERT INTO erasure_targets SELECT $1, false, unnest($2::text[]) ON CONFLICT DO NOTHING';
    await this.database.query(sql, [id, textArray(runIds)]);
  }

  /** Adds the OTLP traces that runs with these ids come from, whether or not they have been assembled yet. */
  async addTraces({ id, projectId }: Erasure, runIds: readonly string[]): Promise<void> {
    const traceIds = runIds.flatMap((runId) => FROM_TRACE.exec(runId)?.[1] ?? []);
    if (traceIds.length === 0) return;
    await this.database.query(
      `WITH targets AS (INSERT INTO erasure_targets SELECT $1, true, unnest($3::text[]) ON CONFLICT DO NOTHING)
       INSERT INTO erased_traces (project_id, digest) SELECT $2, sha256(id::bytea) FROM unnest($3::text[]) AS id
       ON CONFLICT DO NOTHING`,
      [id, projectId, textArray(traceIds)],
    );
  }

  /** The next page of the ids that the erasure has found, in order. */
  async targets({ id }: Erasure, kind: 'runs' | 'traces', after: Cursor): Promise<string[]> {
    const rows = await this.database.manager.find(ErasureTarget, {
      where: { erasure_id: id, of_spans: kind === 'traces', run_id: MoreThan(String(after ?? '')) },
      order: { run_id: 'ASC' },
      take: ROWS_PER_DELETE,
    });
    return rows.map(({ run_id }) => run_id);
  }

  /** Counts the runs that the transaction deletes, and remembers their version and metadata values for later stages. */
  async noteDeleted(tx: Transaction, { id }: Erasure, runs: number, labels: readonly Label[] = []): Promise<void> {
    await tx.increment(ErasureRecord, { id }, 'runs', runs);
    await tx.query(
      `INSERT INTO erasure_labels SELECT $1, * FROM json_to_recordset($2) AS named (source text, field text, value text)
       ON CONFLICT DO NOTHING`,
      [id, JSON.stringify(labels)],
    );
  }

  /** Those of the runs, or of the OTLP traces, that the erasure has found. */
  async targetsAmong(
    { id }: Erasure,
    runIds: readonly string[],
    kind: 'runs' | 'traces' = 'runs',
  ): Promise<Set<string>> {
    const rows = await this.database.query<{ run_id: string }[]>(
      'SELECT run_id FROM erasure_targets WHERE erasure_id = $1 AND of_spans = $3 AND run_id = ANY($2::text[])',
      [id, textArray(runIds), kind === 'traces'],
    );
    return new Set(rows.map(({ run_id }) => run_id));
  }

  /** Those of the labels that one of the deleted runs had. */
  labelsAmong({ id }: Erasure, labels: readonly Label[]): Promise<Label[]> {
    return this.database.query(
      `SELECT source, field, value FROM json_to_recordset($2) AS named (source text, field text COLLATE "C", value text COLLATE "C")
       JOIN erasure_labels USING (source, field, value) WHERE erasure_id = $1`,
      [id, JSON.stringify(labels)],
    );
  }

  /** Says whether more may be left. */
  async forgetTargets({ id }: Erasure): Promise<boolean> {
    for (const entity of [ErasureTarget, ErasureLabel])
      if (await deleteBatch(this.database, this.database.getMetadata(entity).tableName, 'erasure_id = $1', [id]))
        return true;
    return false;
  }

  /** Says whether more may be left. */
  async forgetTombstonesBefore(time: Date): Promise<boolean> {
    await this.database.transaction(async (tx) => {
      const [expired] = await tx.query<[{ project_id: number }[]]>(
        'UPDATE erasures SET tombstone = NULL WHERE finished_at < $1 AND tombstone IS NOT NULL RETURNING project_id',
        [time],
      );
      for (const projectId of new Set(expired.map(({ project_id }) => project_id)))
        await this.privacy.revise(tx, projectId);
    });
    return deleteBatch(this.database, this.database.getMetadata(ErasedTrace).tableName, 'erased_at < $1', [time]);
  }

  /** Says whether more may be left. */
  forgetBefore(time: Date): Promise<boolean> {
    return deleteBatch(this.database, 'erasures', 'finished_at < $1 AND tombstone IS NULL', [time]);
  }
}
