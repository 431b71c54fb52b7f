import { type Permission, problemSchema } from '@agentdrift/contracts';
import { applyDecorators, Delete, Get, HttpCode, Patch, Post, Put, SetMetadata } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExtension, ApiOperation, ApiResponse } from '@nestjs/swagger';
import type { z } from 'zod';

export const API_ROOT = '/api/v1';
export const ENDPOINT_KEY = 'agentdrift:endpoint';

const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };

export interface EndpointSpec {
  summary: string;
  description?: string;
  /**
   * A route that names none is refused to everyone. `authenticated` takes any credential and has no project.
   * Unless it is a GET, or needs only `drift:read` or a permission to send, the audit log records the route as a change.
   */
  permission: Permission | 'authenticated' | 'public';
  /** For a caller that cannot send headers: the dotted path to its API key in the body. */
  keyInBody?: string;
  /** With none, the answer is 204. */
  response?: z.ZodType;
  status?: number;
}

/** Declares a route with who may call it and what it answers. The OpenAPI document derives from this. */
export function Endpoint(method: keyof typeof METHODS, path: string | string[], spec: EndpointSpec): MethodDecorator {
  const { summary, description, permission, keyInBody, response, status = response ? 200 : 204 } = spec;
  return applyDecorators(
    METHODS[method](path),
    HttpCode(status),
    SetMetadata(ENDPOINT_KEY, spec),
    ApiExtension('x-permission', permission),
    ApiOperation({ summary, description }),
    ApiResponse({ status, description: summary, standardSchema: response }),
    ApiResponse({ status: 'default', description: 'A problem document', standardSchema: problemSchema }),
    ...(permission === 'public' ? [] : [keyInBody ? ApiExtension('x-key-in-body', keyInBody) : ApiBearerAuth()]),
  );
}

/** Leaves the body unread in `request.raw`, so that it takes no memory before the caller is known. */
export const StreamedBody = (): MethodDecorator => RouteConfig({ streamedBody: true });
