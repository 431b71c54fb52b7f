import type { IncomingHttpHeaders } from 'node:http';
import { DEFAULT_PROJECT, PROJECT_HEADER } from '@agentdrift/contracts';
import { Config, Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { ApiKeyRepository, hashSecret } from './api-key.repository.js';
import { BrowserCookies } from './browser-cookies.js';
import type { Identity } from './identity.js';
import type { Principal } from './principal.js';
import type { Project } from './project.entity.js';
import { ProjectRepository } from './project.repository.js';
import { SignIns } from './sign-ins.js';

const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])(:\d+)?$/i;

const ADMIN_KEY: Identity = {
  name: 'admin key',
  actor: 'admin key',
  email: null,
  via: 'key',
  installationAdmin: true,
  expiresAt: null,
  memberships: new Map(),
};

/** A web page can reach loopback too, but it cannot hide its own name from `Origin` or `Host`. */
function isFromThisMachine({ host = '', origin }: IncomingHttpHeaders): boolean {
  return LOOPBACK.test(host) && (origin === undefined || origin === `http://${host}`);
}

const namedProject = (headers: IncomingHttpHeaders): string | undefined =>
  (headers[PROJECT_HEADER] as string | undefined) || undefined;

@Injectable()
export class Authenticator {
  private readonly adminKeyHash: string;
  private readonly takesKeylessTraces: boolean;

  constructor(
    { settings, cluster }: Config,
    private readonly keys: ApiKeyRepository,
    private readonly projects: ProjectRepository,
    private readonly cookies: BrowserCookies,
    private readonly signIns: SignIns,
  ) {
    this.adminKeyHash = hashSecret(settings.AGENTDRIFT_ADMIN_KEY);
    this.takesKeylessTraces = !cluster && LOOPBACK.test(settings.AGENTDRIFT_HOST);
  }

  /** Refuses a request that has no good credential. A key counts before a cookie. */
  async identify(headers: IncomingHttpHeaders): Promise<Identity> {
    if (headers.authorization !== undefined) return this.byKey(headers.authorization);
    const secret = this.cookies.read(headers, 'sign_in');
    if (!secret) throw new Problem(401, 'This needs an API key, sent as "Authorization: Bearer KEY", or a sign-in.');
    this.cookies.refuseOtherOrigins(headers);
    const identity = await this.signIns.identify(secret);
    if (!identity) throw new Problem(401, 'The sign-in has ended. Sign in again.');
    return identity;
  }

  /** The caller within the project that the request is for. */
  async principal(headers: IncomingHttpHeaders): Promise<Principal> {
    const { actor, via, installationAdmin, memberships } = await this.identify(headers);
    const [ownProject] = via === 'key' ? memberships.keys() : [];
    const name = namedProject(headers) ?? ownProject ?? DEFAULT_PROJECT;
    if (installationAdmin) return { actor, project: await this.project(name), role: 'installation-admin', audit: {} };
    const membership = memberships.get(name);
    if (membership) return { actor, project: membership.project, role: membership.role, audit: {} };
    throw new Problem(403, ownProject ? 'The API key belongs to another project.' : `You have no role in "${name}".`);
  }

  /** Local mode on loopback takes traces for the default project with no key. */
  async keylessSender(headers: IncomingHttpHeaders): Promise<Principal | undefined> {
    if (!this.takesKeylessTraces || headers.authorization !== undefined || !isFromThisMachine(headers))
      return undefined;
    if ((namedProject(headers) ?? DEFAULT_PROJECT) !== DEFAULT_PROJECT) return undefined;
    return { actor: 'this machine', project: await this.project(DEFAULT_PROJECT), role: 'ingest', audit: {} };
  }

  private async byKey(authorization: string): Promise<Identity> {
    const secret = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    if (secret === undefined) throw new Problem(401, 'Send the key as "Authorization: Bearer KEY".');
    if (hashSecret(secret) === this.adminKeyHash) return ADMIN_KEY;
    const key = await this.keys.findValid(secret);
    if (!key) throw new Problem(401, 'The API key is unknown, revoked or expired.');
    return {
      name: key.name,
      actor: `key ${key.name} (${key.prefix})`,
      email: null,
      via: 'key',
      installationAdmin: false,
      expiresAt: key.expires_at,
      memberships: new Map([[key.project.name, key]]),
    };
  }

  private async project(name: string): Promise<Project> {
    const project = await this.projects.find(name);
    if (!project) throw new Problem(404, `There is no project named "${name}".`);
    return project;
  }
}
