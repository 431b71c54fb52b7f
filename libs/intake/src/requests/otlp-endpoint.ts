import type { IncomingMessage } from 'node:http';
import { asProblem, Endpoint, type Problem, StreamedBody } from '@agentdrift/platform';
import { applyDecorators, type ArgumentsHost, Catch, type ExceptionFilter, UseFilters } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import protobuf from 'protobufjs/minimal.js';
import { z } from 'zod';

const PROTOBUF = 'application/x-protobuf';
const PROTOBUF_TYPES = /^application\/(?:x-)?protobuf\s*(?:;|$)/i;

/** Protobuf tags: a field's position, and its kind. */
const FIRST_NUMBER = 0x08;
const FIRST_MESSAGE = 0x0a;
const SECOND_TEXT = 0x12;

const INVALID_ARGUMENT = 3;
/** The `google.rpc.Code` for each other HTTP status. */
const RPC_CODES: Record<number, number> = { 401: 16, 403: 7, 404: 5, 413: 8, 429: 8, 503: 14 };

export const isProtobuf = ({ headers }: IncomingMessage): boolean => PROTOBUF_TYPES.test(headers['content-type'] ?? '');

/** Both a status and a partial success are a number, then a text. */
const numberAndText = (number: number, text: string): Uint8Array =>
  protobuf.Writer.create().uint32(FIRST_NUMBER).uint32(number).uint32(SECOND_TEXT).string(text).finish();

/** An answer is in the encoding of its request. */
function send(reply: FastifyReply, json: object, bytes: Uint8Array): void {
  if (isProtobuf(reply.request.raw)) reply.type(PROTOBUF).send(Buffer.from(bytes));
  // Sent as bytes, because Fastify would add a charset, which some exporters do not expect.
  else reply.type('application/json').send(Buffer.from(JSON.stringify(json)));
}

/** Answers an export, given the reason for each span that was refused. */
export function sendOtlpResult(reply: FastifyReply, rejected: readonly string[]): void {
  if (rejected.length === 0) return send(reply, {}, Buffer.alloc(0));
  const errorMessage = [...new Set(rejected)].join('; ');
  send(
    reply,
    { partialSuccess: { rejectedSpans: String(rejected.length), errorMessage } },
    protobuf.Writer.create().uint32(FIRST_MESSAGE).bytes(numberAndText(rejected.length, errorMessage)).finish(),
  );
}

/** Answers with a `google.rpc.Status`. An exporter drops its batch on a 500, so none is ever sent. */
export function sendOtlpProblem(reply: FastifyReply, problem: Problem): void {
  const status = problem.status >= 500 ? 503 : problem.status;
  const code = RPC_CODES[status] ?? INVALID_ARGUMENT;
  if (status === 429 || status === 503) reply.header('retry-after', problem.retryAfterSeconds);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  send(reply.status(status), { code, message: problem.message }, numberAndText(code, problem.message));
}

@Catch()
class OtlpProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendOtlpProblem(host.switchToHttp().getResponse<FastifyReply>(), asProblem(error));
  }
}

/** Ingest serves this route, and a cluster's gateway forwards it. */
export const OtlpEndpoint = (): MethodDecorator =>
  applyDecorators(
    Endpoint('POST', '/v1/traces', {
      summary: 'Send OpenTelemetry spans',
      description: 'OTLP over HTTP, in protobuf or JSON. Errors are `google.rpc.Status` messages, as OTLP prescribes.',
      permission: 'traces:send',
      response: z.object({
        partialSuccess: z.object({ rejectedSpans: z.string(), errorMessage: z.string() }).optional(),
      }),
    }),
    ApiConsumes('application/json', PROTOBUF),
    ApiBody({ description: 'An `ExportTraceServiceRequest`', schema: { type: 'object' } }),
    StreamedBody(),
    UseFilters(OtlpProblemFilter),
  );
