import { type CallerRole, grants, type Permission } from '@agentdrift/contracts';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';

/** Who is calling, and in which project. Each request has its own. */
export interface Principal {
  /** Names the caller in records of what was done. */
  actor: string;
  project: { id: number; name: string };
  role: CallerRole;
  /** What the route tells the audit log, beyond the request itself. */
  audit: { readText?: true; overrodeGate?: true; details?: object };
}

export type AuthenticatedRequest = FastifyRequest & { principal?: Principal };

/** A route asks about `text:read` in order to show text, so a yes goes into the audit log as a read. */
export function may(caller: Principal, permission: Permission): boolean {
  const allowed = grants(caller.role, permission);
  if (allowed && permission === 'text:read') caller.audit.readText = true;
  return allowed;
}

/** The route parameter that holds the {@link Principal}. */
export const Caller = createParamDecorator(
  (_data: unknown, context) => context.switchToHttp().getRequest<AuthenticatedRequest>().principal,
);
