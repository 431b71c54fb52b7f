import { hash, randomBytes } from 'node:crypto';
import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IsNull, LessThan } from 'typeorm';
import { accessCache } from './access-cache.js';
import { ApiKey } from './api-key.entity.js';

const PREFIX_CHARS = 10;

export const newSecret = (prefix: string): string => `${prefix}_${randomBytes(32).toString('base64url')}`;

/** Keys are random and long, so a fast hash is as safe as a slow one. */
export const hashSecret = (secret: string): string => hash('sha256', secret);

@Injectable()
export class ApiKeyRepository {
  private readonly byHash = accessCache(async (hash) => {
    const where = { hash, revoked_at: IsNull() };
    return (await this.database.manager.find(ApiKey, { where, relations: { project: true } }))[0];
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

  /** Gives null if the project has no such key. */
  async revoke(projectId: number, id: string): Promise<ApiKey | null> {
    const where = { id, project_id: projectId };
    await this.database.manager.update(ApiKey, { ...where, revoked_at: IsNull() }, { revoked_at: new Date() });
    this.byHash.clear();
    return this.database.manager.findOneBy(ApiKey, where);
  }

  async forgetEndedBefore(time: Date): Promise<void> {
    await this.database.manager.delete(ApiKey, [{ revoked_at: LessThan(time) }, { expires_at: LessThan(time) }]);
  }
}
