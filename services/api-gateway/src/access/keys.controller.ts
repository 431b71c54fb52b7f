import { type ApiKey, ApiKeyRepository, Caller, type Principal } from '@agentdrift/access';
import {
  type CreatedKey,
  createdKeySchema,
  type KeyList,
  keyListSchema,
  type KeyView,
  type NewKey,
  newKeySchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

const MAX_KEYS = 5000;

const view = ({ id, name, role, prefix, created_at, expires_at, revoked_at }: ApiKey): KeyView => ({
  id,
  name,
  role,
  prefix,
  created_at: created_at.toISOString(),
  expires_at: expires_at?.toISOString() ?? null,
  revoked_at: revoked_at?.toISOString() ?? null,
});

@ApiTags('Access')
@Controller(`${API_ROOT}/keys`)
export class KeysController {
  constructor(private readonly keys: ApiKeyRepository) {}

  @Endpoint('GET', '', {
    summary: "List the project's API keys",
    permission: 'project:manage',
    response: keyListSchema,
  })
  async list(@Caller() { project }: Principal): Promise<KeyList> {
    return { keys: (await this.keys.list(project.id)).map(view) };
  }

  @Endpoint('POST', '', {
    summary: 'Create an API key',
    permission: 'project:manage',
    response: createdKeySchema,
    status: 201,
  })
  async create(
    @Caller() { project }: Principal,
    @Body({ schema: newKeySchema }) { name, role, expires_at }: NewKey,
  ): Promise<CreatedKey> {
    if (expires_at != null && expires_at <= Date.now())
      throw new Problem(400, 'expires_at: expected a time in the future');
    if ((await this.keys.list(project.id)).filter(({ revoked_at }) => !revoked_at).length >= MAX_KEYS)
      throw new Problem(409, `A project can have ${MAX_KEYS} keys. Revoke some first.`);
    const expiry = expires_at == null ? null : new Date(expires_at);
    const { key, secret } = await this.keys.create({ project_id: project.id, name, role, expires_at: expiry });
    return { ...view(key), key: secret };
  }

  @Endpoint('DELETE', ':id', { summary: 'Revoke an API key', permission: 'project:manage' })
  async revoke(@Caller() { project, audit }: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<void> {
    const key = await this.keys.revoke(project.id, id);
    if (!key) throw new Problem(404, `The project ${project.name} has no key ${id}.`);
    audit.details = { name: key.name, role: key.role, prefix: key.prefix };
  }
}
