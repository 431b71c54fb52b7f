import { DEFAULT_PRIVACY, type NewErasure, type PrivacySettings, type RetentionSettings } from '@agentdrift/contracts';
import { Redactor } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database, type Transaction } from '../database.js';
import { Keyring } from '../keyring.js';
import { bindingOf, SEALED } from './sealed-columns.js';
import { Tombstones } from './tombstones.js';

const CACHE_MS = 1000;
/** By this long after a change of a project's rules or tombstones, every replica goes by it. */
export const PRIVACY_DELAY_MS = CACHE_MS + 250;

/** What every run of a project is held against. */
export interface ProjectPrivacy {
  redactor: Redactor;
  tombstones: Tombstones;
}

interface Loaded extends ProjectPrivacy {
  revision: number;
  /** By erasure, so that a new one does not make thousands of others be opened again. */
  subjects: Map<string, NewErasure>;
}

interface PrivacyRow {
  revision: number;
  settings: PrivacySettings | null;
}

/** Each project's redaction and retention settings, and its tombstones. */
@Injectable()
export class PrivacyRepository {
  private readonly cache = new LRUCache<number, Loaded>({
    max: 10_000,
    ttl: CACHE_MS,
    fetchMethod: (projectId, stale) => this.load(projectId, stale),
  });

  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  of(projectId: number): Promise<ProjectPrivacy> {
    return this.cache.forceFetch(projectId);
  }

  async settings(projectId: number): Promise<PrivacySettings> {
    return (await this.row(projectId)).settings ?? DEFAULT_PRIVACY;
  }

  async retentions(): Promise<(RetentionSettings & { projectId: number })[]> {
    const rows = await this.database.query<(PrivacyRow & { id: number })[]>(
      'SELECT id, settings FROM projects LEFT JOIN project_privacy ON project_id = id ORDER BY id',
    );
    return rows.map(({ id, settings }) => ({ projectId: id, ...(settings ?? DEFAULT_PRIVACY).retention }));
  }

  change(projectId: number, apply: (settings: PrivacySettings) => PrivacySettings): Promise<PrivacySettings> {
    return this.database.transaction(async (tx) => {
      const settings = apply((await this.revise(tx, projectId)).settings ?? DEFAULT_PRIVACY);
      const sql = 'UPDATE project_privacy SET settings = $2 WHERE project_id = $1';
      await tx.query(sql, [projectId, JSON.stringify(settings)]);
      return settings;
    });
  }

  /** Makes every replica read the project's settings and tombstones again. */
  async revise(tx: Transaction, projectId: number): Promise<PrivacyRow> {
    const [row] = await tx.query<[PrivacyRow]>(
      `INSERT INTO project_privacy (project_id) VALUES ($1)
       ON CONFLICT (project_id) DO UPDATE SET revision = project_privacy.revision + 1 RETURNING *`,
      [projectId],
    );
    return row;
  }

  /** Those of the OTLP traces that were erased. Most of a trace's spans do not say whose they are. */
  async erasedTraces(projectId: number, traceIds: readonly string[]): Promise<string[]> {
    const rows = await this.database.query<{ id: string }[]>(
      `SELECT id FROM unnest($2::text[]) AS id JOIN erased_traces ON project_id = $1 AND digest = sha256(id::bytea)`,
      [projectId, traceIds],
    );
    return rows.map(({ id }) => id);
  }

  async openSubject(projectId: number, tombstone: Buffer): Promise<NewErasure> {
    const json = await this.keyring.open(bindingOf(SEALED.tombstones, projectId), tombstone);
    return JSON.parse(json.toString()) as NewErasure;
  }

  private async row(projectId: number): Promise<PrivacyRow> {
    const sql = 'SELECT revision, settings FROM project_privacy WHERE project_id = $1';
    return (await this.database.query<PrivacyRow[]>(sql, [projectId]))[0] ?? { revision: 0, settings: null };
  }

  private async load(projectId: number, stale: Loaded | undefined): Promise<Loaded> {
    const { revision, settings } = await this.row(projectId);
    if (revision === stale?.revision) return { ...stale };
    const rows = await this.database.query<{ id: string; tombstone: Buffer; finished_at: Date | null }[]>(
      'SELECT id, tombstone, finished_at FROM erasures WHERE project_id = $1 AND tombstone IS NOT NULL',
      [projectId],
    );
    const subjects = new Map<string, NewErasure>();
    for (const { id, tombstone } of rows)
      subjects.set(id, stale?.subjects.get(id) ?? (await this.openSubject(projectId, tombstone)));
    const tombstones = rows.map(({ id, finished_at }) => ({
      subject: subjects.get(id)!,
      before: finished_at?.getTime() ?? Infinity,
    }));
    const redactor = new Redactor((settings ?? DEFAULT_PRIVACY).redaction);
    return { revision, subjects, redactor, tombstones: new Tombstones(tombstones) };
  }
}
