import type { IncomingHttpHeaders } from 'node:http';
import { DEFAULT_PROJECT } from '@agentdrift/contracts';
import { ApiKeyRepository, hashSecret, type Project, ProjectRepository } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { Config } from '../config.js';
import { Problem } from '../http/problem.js';
import type { Principal } from './principal.js';

const PROJECT_HEADER = 'x-agentdrift-project';
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])(:\d+)?$/i;

/** A web page can reach loopback too, but it cannot hide its own name from `Origin` or `Host`. */
function isFromThisMachine({ host = '', origin }: IncomingHttpHeaders): boolean {
  return LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
}

@Injectable()
export class Authenticator {
  private readonly adminKeyHash: string;
  private readonly takesKeylessTraces: boolean;

  constructor(
    { settings, cluster }: Config,
    private readonly keys: ApiKeyRepository,
    private readonly projects: ProjectRepository,
  ) {
    this.adminKeyHash = hashSecret(settings.AGENTDRIFT_ADMIN_KEY);
    this.takesKeylessTraces = !cluster && LOOPBACK.test(settings.AGENTDRIFT_HOST);
  }

  /** Gives undefined for a request with no credential, and refuses one with a bad credential. */
  async byCredential(headers: IncomingHttpHeaders): Promise<Principal | undefined> {
    if (headers.authorization === undefined) return undefined;
    const secret = /^Bearer +(.+)$/i.exec(headers.authorization)?.[1];
    if (secret === undefined) throw new Problem(401, 'Send the key as "Authorization: Bearer KEY".');
    const named = headers[PROJECT_HEADER] as string | undefined;
    if (hashSecret(secret) === this.adminKeyHash) {
      return { actor: 'admin key', project: await this.project(named || DEFAULT_PROJECT), role: 'installation-admin' };
    }
    const key = await this.keys.findValid(secret);
    if (!key) throw new Problem(401, 'The API key is unknown, revoked or expired.');
    if (named && named !== key.project.name) throw new Problem(403, 'The API key belongs to another project.');
    return { actor: `key ${key.name} (${key.prefix})`, project: key.project, role: key.role };
  }

  /** Local mode on loopback takes traces for the default project with no key. */
  async keylessSender(headers: IncomingHttpHeaders): Promise<Principal | undefined> {
    const forDefault = (headers[PROJECT_HEADER] || DEFAULT_PROJECT) === DEFAULT_PROJECT;
    if (!this.takesKeylessTraces || !forDefault || !isFromThisMachine(headers)) return undefined;
    return { actor: 'this machine', project: await this.project(DEFAULT_PROJECT), role: 'ingest' };
  }

  private async project(name: string): Promise<Project> {
    const project = await this.projects.find(name);
    if (!project) throw new Problem(404, `There is no project named "${name}".`);
    return project;
  }
}
