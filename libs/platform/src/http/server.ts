import { LIMITS } from '@agentdrift/contracts';
import { parseJson } from '@agentdrift/traces';
import { StandardSchemaValidationPipe } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { readBody } from './body.js';
import { asProblem, Problem, sendProblem } from './problem.js';

const API_BODY_BYTES = 1024 * 1024;
/** One character of a name can take nine when it is percent-encoded. */
const PATH_PARAMETER_CHARS = 9 * LIMITS.identifierChars;

function nestsTooDeeply(value: unknown, depth = 0): boolean {
  if (value === null || typeof value !== 'object') return false;
  return depth >= LIMITS.nestingDepth || Object.values(value).some((child) => nestsTooDeeply(child, depth + 1));
}

async function parseBody(request: FastifyRequest): Promise<unknown> {
  if ('streamedBody' in request.routeOptions.config) return undefined;
  const body = await readBody(request.raw, API_BODY_BYTES);
  const value = body.length === 0 ? undefined : parseJson(body);
  if (nestsTooDeeply(value)) throw new Problem(400, `The body is nested deeper than ${LIMITS.nestingDepth} levels.`);
  return value;
}

export function createHttpAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    routerOptions: { maxParamLength: PATH_PARAMETER_CHARS, ignoreTrailingSlash: true },
    requestTimeout: 60_000,
    // Fastify's own 503 while closing has no Retry-After. Requests are served until their connection closes.
    return503OnClosing: false,
    frameworkErrors: (error: Error, _request: FastifyRequest, reply: FastifyReply) =>
      sendProblem(reply, asProblem(error)),
  });
  const fastify = adapter.getInstance();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', parseBody);
  return adapter;
}

export const validation = new StandardSchemaValidationPipe({
  exceptionFactory: (issues) => {
    const errors = issues.slice(0, 20).map(({ path = [], message }) => ({
      field: path.map((key) => String(typeof key === 'object' ? key.key : key)).join('.'),
      reason: message.replace('Invalid input: ', ''),
    }));
    return new Problem(400, errors.map(({ field, reason }) => (field ? `${field}: ${reason}` : reason)).join('; '), {
      errors,
    });
  },
});
