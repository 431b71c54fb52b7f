import type { IncomingMessage } from 'node:http';
import { PassThrough } from 'node:stream';
import { LIMITS } from '@agentdrift/contracts';
import { OtlpEndpoint, sendOtlpProblem, SendTracesEndpoint } from '@agentdrift/intake';
import { Config, log, Problem, sendProblem, type Service } from '@agentdrift/platform';
import replyFrom from '@fastify/reply-from';
import { Controller, Module, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';

const LARGEST_BODY_MS = (LIMITS.bodyBytes / 2 ** 20) * 1000;

/** A body that is left half read would hold up the next request on the sender's connection. */
function drainedWhenDropped(body: IncomingMessage): PassThrough {
  const copy = body.pipe(new PassThrough());
  body.once('error', () => copy.destroy());
  return copy.once('close', () => body.unpipe(copy).resume());
}

function forward(request: FastifyRequest, reply: FastifyReply, refuse: typeof sendProblem): void {
  request.body = drainedWhenDropped(request.raw);
  reply.from(request.routeOptions.url, {
    onError: (_reply, { error }) => {
      log.warn({ reason: error.message }, 'ingest did not answer');
      refuse(reply, new Problem(503, 'The ingest service did not answer. Send the traces again: a run counts once.'));
    },
  });
}

@ApiTags('Traces')
@Controller()
class ForwardingController {
  @SendTracesEndpoint()
  send(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    forward(request, reply, sendProblem);
  }

  @OtlpEndpoint()
  sendSpans(@Req() request: FastifyRequest, @Res() reply: FastifyReply): void {
    forward(request, reply, sendOtlpProblem);
  }
}

@Module({ controllers: [ForwardingController] })
class IngestForwardingModule {}

/** Runs beside a gateway that has no ingest in its own process, so that one port serves everything. */
export const ingestForwarding: Service = {
  module: IngestForwardingModule,
  setUp: async (app) => {
    const { cluster, patienceMs } = app.get(Config);
    await app.register(replyFrom, {
      base: cluster!.AGENTDRIFT_INGEST_URL,
      undici: {
        // With a capped pool, every project would queue here behind one project's flood.
        connections: null,
        // Past the longest that a working ingest takes to refuse.
        headersTimeout: 2 * patienceMs + LARGEST_BODY_MS,
      },
      disableRequestLogging: true,
    });
  },
};
