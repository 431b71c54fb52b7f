import { ingestRequestSchema, ingestResultSchema, type Permission, problemSchema } from '@agentdrift/contracts';
import { applyDecorators, Delete, Get, HttpCode, Patch, Post, Put, SetMetadata } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiBody, ApiExtension, ApiOperation, ApiResponse, type SchemaObject } from '@nestjs/swagger';
import { z } from 'zod';

export const API_ROOT = '/api/v1';
export const PERMISSION_KEY = 'agentdrift:permission';

const METHODS = { GET: Get, POST: Post, PUT: Put, PATCH: Patch, DELETE: Delete };

export interface EndpointSpec {
  summary: string;
  description?: string;
  /** A route that names none is refused to everyone. */
  permission: Permission | 'public';
  /** With none, the answer is 204. */
  response?: z.ZodType;
  status?: number;
}

/** Declares a route with who may call it and what it answers. The OpenAPI document derives from this. */
export function Endpoint(method: keyof typeof METHODS, path: string | string[], spec: EndpointSpec): MethodDecorator {
  const { summary, description, permission, response, status = response ? 200 : 204 } = spec;
  return applyDecorators(
    METHODS[method](path),
    HttpCode(status),
    SetMetadata(PERMISSION_KEY, permission),
    ApiExtension('x-permission', permission),
    ApiOperation({ summary, description }),
    ApiResponse({ status, description: summary, standardSchema: response }),
    ApiResponse({ status: 'default', description: 'A problem document', standardSchema: problemSchema }),
    ...(permission === 'public' ? [] : [ApiBearerAuth()]),
  );
}

/** Leaves the body unread in `request.raw`, so that it takes no memory before the caller is known. */
export const StreamedBody = (): MethodDecorator => RouteConfig({ streamedBody: true });

/** Ingest serves this route, and a cluster's gateway forwards it. */
export const SendTracesEndpoint = (): MethodDecorator =>
  applyDecorators(
    Endpoint('POST', `${API_ROOT}/traces`, {
      summary: 'Send traces',
      description:
        'Each trace is accepted or refused on its own. Send the request again after a 429 or 503: a run counts once.',
      permission: 'traces:send',
      status: 202,
      response: ingestResultSchema,
    }),
    ApiBody({ schema: z.toJSONSchema(ingestRequestSchema, { io: 'input', target: 'openapi-3.0' }) as SchemaObject }),
    StreamedBody(),
  );
