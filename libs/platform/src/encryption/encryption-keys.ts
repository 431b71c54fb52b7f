import { Injectable } from '@nestjs/common';
import { LessThan, Not } from 'typeorm';
import { Database } from '../database/database.js';
import { EncryptionKey, type Resealing } from './encryption-key.entity.js';
import { Keyring, MissingKeyError, SEALED_HEADER_BYTES, sealedKeyIdSql } from './keyring.js';
import { bindingOf, type SealedColumn, type SealedColumns } from './sealed-column.js';

const ROWS_PER_PAGE = 200;

/** Refuses a keyring that could not open what is stored, before anything is written with it; then records its active key. */
export async function registerKeyring(database: Database, keyring: Keyring): Promise<void> {
  await database.transaction(async (tx) => {
    await tx.query('LOCK encryption_keys IN EXCLUSIVE MODE');
    const used = await tx.find(EncryptionKey);
    const missing = used.find(({ id }) => !keyring.has(id));
    if (missing) throw new MissingKeyError(missing.id);
    await noteKeyInUse(tx, keyring.activeId);
  });
}

/** Every process does this often, which is how a rotation knows that none seals with an old key any more. */
export async function noteKeyInUse(database: Pick<Database, 'query'>, keyId: string): Promise<void> {
  const sql = 'INSERT INTO encryption_keys (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET last_used_at = now()';
  await database.query(sql, [keyId]);
}

/** Whether any process of this installation has sealed with the key. */
export function isRegisteredKey(database: Database, keyId: string): Promise<boolean> {
  return database.manager.existsBy(EncryptionKey, { id: keyId });
}

/** The keys that stored data may be sealed with, and the work of moving it all to the active one. */
@Injectable()
export class EncryptionKeyRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Newest first. */
  list(): Promise<EncryptionKey[]> {
    return this.database.manager.find(EncryptionKey, { order: { created_at: 'DESC' } });
  }

  /** The pass that was interrupted, or a new one. */
  async resealing(): Promise<Resealing> {
    const [{ resealing, now }] = await this.database.query<[{ resealing: Resealing | null; now: Date }]>(
      'SELECT now(), (SELECT resealing FROM encryption_keys WHERE id = $1)',
      [this.keyring.activeId],
    );
    return resealing ?? { startedAt: now.getTime(), finishedColumns: [], after: null, resealed: 0, unreadable: 0 };
  }

  /** Takes the pass one page further, and says whether any is left. */
  async resealPage(pass: Resealing, columns: SealedColumns): Promise<boolean> {
    const next = Object.entries(columns).find(([name]) => !pass.finishedColumns.includes(name));
    if (next) {
      const [name, column] = next;
      if (pass.column !== name) [pass.column, pass.after] = [name, null];
      pass.after = await this.resealAfter(column, pass);
      if (!pass.after) pass.finishedColumns.push(name);
    }
    await this.database.manager.update(EncryptionKey, this.keyring.activeId, { resealing: next ? pass : null });
    return next !== undefined;
  }

  /** From now on, a process may start without the other keys that were last used before the time. */
  async retireUnusedSince(time: Date): Promise<void> {
    await this.database.manager.delete(EncryptionKey, { id: Not(this.keyring.activeId), last_used_at: LessThan(time) });
  }

  private async resealAfter(sealed: SealedColumn, pass: Resealing): Promise<Resealing['after']> {
    const { table, column, key } = sealed;
    const after = pass.after ? `WHERE (${key.join()}) > (${key.map((_, at) => `$${at + 2}`).join()})` : '';
    const page = await this.database.query<{ key: (string | number)[]; stale: boolean | null }[]>(
      `SELECT json_build_array(${key.join()}) AS key, ${sealedKeyIdSql(column)} <> $1 AS stale
       FROM ${table} ${after} ORDER BY ${key.map((name) => `${table}.${name}`).join()} LIMIT ${ROWS_PER_PAGE}`,
      [this.keyring.activeId, ...(pass.after ?? [])],
    );
    for (const row of page) if (row.stale) await this.resealRow(sealed, row.key, pass);
    return page.length < ROWS_PER_PAGE ? null : page.at(-1)!.key;
  }

  private async resealRow(sealed: SealedColumn, keyValues: unknown[], pass: Resealing): Promise<void> {
    const { table, column, key, project } = sealed;
    const isRow = key.map((name, at) => `${name} = $${at + 1}`).join(' AND ');
    const [row] = await this.database.query<{ projectId: number; value: Buffer | null }[]>(
      `SELECT ${project} AS "projectId", ${column} AS value FROM ${table} WHERE ${isRow}`,
      keyValues,
    );
    if (!row?.value) return;
    const resealed = this.keyring.reseal(bindingOf(sealed, row.projectId), row.value);
    pass[resealed ? 'resealed' : 'unreadable']++;
    if (!resealed) return;
    // The header holds a random nonce, so comparing it keeps this from undoing a concurrent change, such as an erasure.
    await this.database.query(
      `UPDATE ${table} SET ${column} = $${key.length + 1}
       WHERE ${isRow} AND substr(${column}, 1, ${SEALED_HEADER_BYTES}) = $${key.length + 2}`,
      [...keyValues, resealed, row.value.subarray(0, SEALED_HEADER_BYTES)],
    );
  }
}
