import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import { type EndpointSpec, PERMISSION_KEY } from '../http/endpoint.js';
import { Problem } from '../http/problem.js';
import { Authenticator } from './authenticator.js';
import { type AuthenticatedRequest, may } from './principal.js';

@Injectable()
export class AccessGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const permission = this.reflector.get<EndpointSpec['permission'] | undefined>(PERMISSION_KEY, context.getHandler());
    if (permission === 'public') return true;
    if (permission === undefined) throw new Problem(403, 'This route declares no permission, so nobody may call it.');
    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    let principal = await this.authenticator.byCredential(request.headers);
    if (permission === 'traces:send') principal ??= await this.authenticator.keylessSender(request.headers);
    if (!principal) throw new Problem(401, 'This needs an API key, sent as "Authorization: Bearer KEY".');
    if (!may(principal, permission))
      throw new Problem(403, `The role ${principal.role} lacks the permission ${permission}.`);
    request.principal = principal;
    return true;
  }
}
