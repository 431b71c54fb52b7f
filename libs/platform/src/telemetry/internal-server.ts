import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics } from 'prom-client';
import type { Settings } from '../config.js';
import { SetupError } from '../setup-error.js';
import type { Health } from './health.js';
import { log } from './log.js';
import { METRICS, processMetrics } from './metrics.js';

type Answer = [status: number, text: string];

const verdict = (problem: string | undefined): Answer => (problem ? [503, `${problem}\n`] : [200, 'ok\n']);

/** Metrics and probes, with no credential, on a port of their own. It listens before the service has any connection. */
export class InternalServer {
  /** Further metrics, in Prometheus's text format. */
  moreMetrics: (() => Promise<string>) | undefined;
  private readonly server: Server;

  private constructor(
    private readonly service: string,
    private readonly health: Health,
  ) {
    this.server = createServer((request, response) => {
      void this.answer(request.url!.split('?')[0]!).then(([status, text]) =>
        response.writeHead(status, { 'content-type': processMetrics.contentType }).end(text),
      );
    });
  }

  /** Gives undefined unless a port is set, so that any number of processes can share a machine. */
  static async start(settings: Settings, service: string, health: Health): Promise<InternalServer | undefined> {
    const { AGENTDRIFT_METRICS_HOST: host, AGENTDRIFT_METRICS_PORT: port } = settings;
    if (port === undefined) return undefined;
    const internal = new InternalServer(service, health);
    await once(internal.server.listen(port, host), 'listening').catch((error: Error) => {
      throw new SetupError(`AGENTDRIFT_METRICS_PORT: cannot listen on ${host}:${port}: ${error.message}`);
    });
    collectDefaultMetrics({ register: processMetrics, eventLoopMonitoringPrecision: 100 });
    log.info({ port: (internal.server.address() as AddressInfo).port }, 'serving metrics and probes');
    return internal;
  }

  /** Labels are route patterns, never the paths that callers chose. */
  countRequests(fastify: FastifyInstance): void {
    fastify.addHook('onResponse', ({ method, routeOptions }, reply, done) => {
      const labels = { method, route: routeOptions.url ?? 'none' };
      METRICS.requests.inc({ ...labels, status: reply.statusCode });
      METRICS.requestSeconds.observe(labels, reply.elapsedTime / 1000);
      done();
    });
  }

  async stop(): Promise<void> {
    this.server.close().closeAllConnections();
    await once(this.server, 'close');
  }

  private async answer(path: string): Promise<Answer> {
    if (path === '/health/live') return verdict(this.health.whyDead());
    if (path === '/health/ready') return verdict(await this.health.whyUnready());
    if (path !== '/metrics') return [404, 'This port has /metrics, /health/live and /health/ready.\n'];
    const [problem, more = ''] = await Promise.all([this.health.whyUnready(), this.moreMetrics?.()]);
    METRICS.ready.set({ service: this.service }, problem ? 0 : 1);
    return [200, `${await processMetrics.metrics()}\n${more}`];
  }
}
