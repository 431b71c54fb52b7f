import { ingestRequestSchema, ingestResultSchema } from '@agentdrift/contracts';
import { API_ROOT, Endpoint, StreamedBody } from '@agentdrift/platform';
import { applyDecorators } from '@nestjs/common';
import { ApiBody, type SchemaObject } from '@nestjs/swagger';
import { z } from 'zod';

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
