// The ceiling for any Node server: it parses each request and throws it away.
import { LIMITS } from '@agentdrift/contracts';
import Fastify from 'fastify';

await Fastify({ bodyLimit: LIMITS.bodyBytes })
  .post<{ Body: { traces: unknown[] } }>('/', (request, reply) =>
    reply.code(202).send({ accepted: request.body.traces.length }),
  )
  .listen({ host: '127.0.0.1', port: Number(process.argv[2]) });
