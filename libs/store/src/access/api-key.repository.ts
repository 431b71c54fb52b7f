import { hash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { IsNull } from 'typeorm';
import { Database } from '../database.js';
import { ApiKey } from './api-key.entity.js';

/** How long a replica may go on accepting a key that has been revoked. */
const CACHE_MS = 2000;
const PREFIX_CHARS = 10;

export const newSecret = (prefix: string): string => `${prefix}_${randomBytes(32).toString('base64url')}`;

/** Keys are random and long, so a fast hash is as safe as a slow one. */
export const hashSecret = (secret: string): string => hash('sha256', secret);

@Injectable()
export class ApiKeyRepository {
  private readonly byHash = new LRUCache<string, ApiKey>({
    max: 10_000,
    ttl: CACHE_MS,
    fetchMethod: async (hash) => {
      const where = { hash, revoked_at: IsNull() };
      return (await this.database.manager.find(ApiKey, { where, relations: { project: true } }))[0];
    },
  });

  constructor(private readonly database: Database) {}

  /** The key with this secret, unless it is revoked or has expired. */
  async findValid(secret: string): Promise<ApiKey | undefined> {
    const key = await this.byHash.fetch(hashSecret(secret));
    return key?.expires_at && key.expires_at.getTime() <= Date.now() ? undefined : key;
  }

  async create(
    fields: Pick<ApiKey, 'project_id' | 'name' | 'role' | 'expires_at'>,
  ): Promise<{ key: ApiKey; secret: string }> {
    const secret = newSecret('adk');
    const { manager } = this.database;
    const row = manager.create(ApiKey, { ...fields, prefix: secret.slice(0, PREFIX_CHARS), hash: hashSecret(secret) });
    return { key: await manager.save(row), secret };
  }

  list(projectId: number): Promise<ApiKey[]> {
    return this.database.manager.find(ApiKey, { where: { project_id: projectId }, order: { created_at: 'ASC' } });
  }

  /** Gives false if the project has no such key. */
  async revoke(projectId: number, id: string): Promise<boolean> {
    const change = { revoked_at: (): string => 'coalesce(revoked_at, now())' };
    const { affected } = await this.database.manager.update(ApiKey, { id, project_id: projectId }, change);
    this.byHash.clear();
    return affected === 1;
  }
}
