import { STATUS_CODES } from 'node:http';
import type { ProblemDocument } from '@agentdrift/contracts';
import { UnreadableBody } from '@agentdrift/traces';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { isOutage } from '../concurrency/outage.js';
import { log } from '../telemetry/log.js';

const RETRY_AFTER_SECONDS = 1;

/** An answer other than success. It is sent as an RFC 9457 problem document, with `members` added. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly members: object = {},
    readonly retryAfterSeconds: number = RETRY_AFTER_SECONDS,
  ) {
    super(detail);
  }
}

export const outage = (): Problem =>
  new Problem(503, 'A server that Agent Drift depends on is unavailable. Try again.');

export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof UnreadableBody) return new Problem(400, `The body is ${error.message}.`);
  if (error instanceof HttpException) return new Problem(error.getStatus(), error.message);
  const { statusCode = 500, message } = error as { statusCode?: number; message: string };
  if (statusCode < 500) return new Problem(statusCode, message);
  log.error({ err: error }, 'a request failed');
  if (isOutage(error)) return outage();
  return new Problem(500, "Something went wrong. The service's log has the cause.");
}

export function sendProblem(reply: FastifyReply, { status, message, members, retryAfterSeconds }: Problem): void {
  const document: ProblemDocument = {
    type: 'about:blank',
    title: STATUS_CODES[status]!,
    status,
    detail: message,
    ...members,
  };
  if (status === 429 || status === 503) reply.header('retry-after', retryAfterSeconds);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  reply.status(status).type('application/problem+json').send(document);
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), asProblem(error));
  }
}
