import { type Permission, PERMISSIONS, type Role } from '@agentdrift/contracts';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';

/** Who is calling, and in which project. */
export interface Principal {
  /** Names the caller in records of what was done. */
  actor: string;
  project: { id: number; name: string };
  role: Role | 'installation-admin';
}

export type AuthenticatedRequest = FastifyRequest & { principal?: Principal };

export const may = ({ role }: Principal, permission: Permission): boolean =>
  role === 'installation-admin' || (PERMISSIONS[permission] as readonly Role[]).includes(role);

/** The route parameter that holds the {@link Principal}. */
export const Caller = createParamDecorator(
  (_data: unknown, context) => context.switchToHttp().getRequest<AuthenticatedRequest>().principal,
);
