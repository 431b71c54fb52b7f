import { randomBytes } from 'node:crypto';
import {
  DEFAULT_PRIVACY,
  type Hash,
  type NewErasure,
  OTHER,
  type PrivacySettings,
  type RetentionSettings,
  segmentKey,
  storedPair,
} from '@agentdrift/contracts';
import { bindingOf, Database, Keyring, type Transaction } from '@agentdrift/platform';
import { Redactor } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { IsNull, Not } from 'typeorm';
import { ErasureRecord } from './erasure/erasure.entity.js';
import { StoredPrivacy } from './project-privacy.entity.js';
import { keyedHash } from './keyed-hash.js';
import { Tombstones } from './tombstones.js';
import { SEALED } from './sealed-columns.js';

const HASH_KEY_BYTES = 32;
const CACHE_MS = 1000;
/** By this long after a change of a project's rules or tombstones, every replica applies it. */
export const PRIVACY_DELAY_MS = CACHE_MS + 250;

/** The rules that apply to every run of a project. */
export interface ProjectPrivacy {
  redactor: Redactor;
  tombstones: Tombstones;
  /** With the project's own key, which stays the same when the encryption keys are rotated. */
  hash: Hash;
}

interface Loaded extends ProjectPrivacy {
  revision: number;
  /** Decrypted tombstones by erasure id, so that a new erasure does not mean decrypting all the others again. */
  subjects: Map<string, NewErasure>;
}

type PrivacyRow = Pick<StoredPrivacy, 'revision' | 'settings'>;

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

  /** What the summaries of these values of a version field or a segment are filed under. */
  async filedUnder<const Values extends string[]>(projectId: number, field: string, values: Values): Promise<Values> {
    const key = segmentKey(field);
    if (key === undefined) return values;
    const { hash } = await this.of(projectId);
    return values.map((value) => (value === OTHER ? value : storedPair(key, value, hash)[1])) as Values;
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
      await tx.update(StoredPrivacy, projectId, { settings });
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
    return (
      (await this.database.manager.findOneBy(StoredPrivacy, { project_id: projectId })) ?? {
        revision: 0,
        settings: null,
      }
    );
  }

  /** Makes the key at its first use. A project that does not exist gets one that is not kept. */
  private async hashKey(projectId: number): Promise<Buffer> {
    const [binding, fresh] = [bindingOf(SEALED.hashKeys, projectId), randomBytes(HASH_KEY_BYTES)];
    const stored = await this.database.manager.findOneBy(StoredPrivacy, { project_id: projectId });
    if (stored?.hash_key) return this.keyring.open(binding, stored.hash_key);
    const [row] = await this.database.query<{ hash_key: Buffer }[]>(
      `INSERT INTO project_privacy AS old (project_id, revision, hash_key) SELECT id, 0, $2 FROM projects WHERE id = $1
       ON CONFLICT (project_id) DO UPDATE SET hash_key = coalesce(old.hash_key, excluded.hash_key) RETURNING hash_key`,
      [projectId, await this.keyring.seal(binding, fresh)],
    );
    return row ? this.keyring.open(binding, row.hash_key) : fresh;
  }

  private async load(projectId: number, stale: Loaded | undefined): Promise<Loaded> {
    const { revision, settings } = await this.row(projectId);
    if (revision === stale?.revision) return { ...stale };
    const rows = await this.database.manager.findBy(ErasureRecord, { project_id: projectId, tombstone: Not(IsNull()) });
    const subjects = new Map<string, NewErasure>();
    for (const { id, tombstone } of rows)
      subjects.set(id, stale?.subjects.get(id) ?? (await this.openSubject(projectId, tombstone!)));
    const tombstones = rows.map(({ id, finished_at }) => ({
      subject: subjects.get(id)!,
      before: finished_at?.getTime() ?? Infinity,
    }));
    const hash = stale?.hash ?? keyedHash(await this.hashKey(projectId));
    const redactor = new Redactor((settings ?? DEFAULT_PRIVACY).redaction, hash);
    return { revision, subjects, redactor, hash, tombstones: new Tombstones(tombstones, hash) };
  }
}
