import type { IncomingHttpHeaders } from 'node:http';
import { grants } from '@agentdrift/contracts';
import { Config, ENDPOINT_KEY, type EndpointSpec, outage, Problem, withDeadline } from '@agentdrift/platform';
import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyReply } from 'fastify';
import { AuditRecorder } from './audit-recorder.js';
import { Authenticator } from './authenticator.js';
import type { AuthenticatedRequest } from './principal.js';

function credentials({ headers, body }: AuthenticatedRequest, keyInBody: string | undefined): IncomingHttpHeaders {
  if (keyInBody === undefined) return headers;
  const key = keyInBody.split('.').reduce((value, name) => (value as Record<string, unknown> | null)?.[name], body);
  if (typeof key !== 'string' || key === '') throw new Problem(401, `This needs an API key, sent as ${keyInBody}.`);
  return { authorization: `Bearer ${key}` };
}

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly config: Config,
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    private readonly audit: AuditRecorder,
  ) {}

  /** A caller cannot be identified while Postgres hangs, and is told so in time to try again. */
  canActivate(context: ExecutionContext): Promise<boolean> {
    return withDeadline(this.config.patienceMs, this.authorise(context), outage);
  }

  private async authorise(context: ExecutionContext): Promise<boolean> {
    const endpoint = this.reflector.get<EndpointSpec | undefined>(ENDPOINT_KEY, context.getHandler());
    if (!endpoint) throw new Problem(403, 'This route declares no permission, so nobody may call it.');
    const { permission, keyInBody } = endpoint;
    if (permission === 'public') return true;
    const http = context.switchToHttp();
    const request = http.getRequest<AuthenticatedRequest>();
    // A shared cache would not know that an answer depends on the cookie and the project header.
    http.getResponse<FastifyReply>().header('cache-control', 'no-store');
    if (permission === 'authenticated') return Boolean(await this.authenticator.identify(request.headers));
    const principal =
      (permission === 'traces:send' && (await this.authenticator.keylessSender(request.headers))) ||
      (await this.authenticator.principal(credentials(request, keyInBody)));
    if (!grants(principal.role, permission))
      throw new Problem(403, `The role ${principal.role} lacks the permission ${permission}.`);
    request.principal = principal;
    await this.audit.begin(context, endpoint, principal);
    return true;
  }
}
