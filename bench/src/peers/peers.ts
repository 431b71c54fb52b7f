import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  Daemon,
  eventually,
  freePort,
  queryOnce,
  removeFolder,
  scratchFolder,
  startLocalPostgres,
} from '@agentdrift/testbed';
import { drive, httpSenders, type Load } from '../pipeline/load.js';
import { otlpBodies } from '../pipeline/otlp-workload.js';
import { type Shape, SPANS_PER_TRACE } from '../pipeline/workload.js';

/** Phoenix queues 20,000 spans before it refuses any. */
const PHOENIX_QUEUE_TRACES = 1000;

async function otlpRate(daemon: Daemon, shape: Shape, load: Omit<Load, 'senders' | 'batch'>): Promise<number> {
  await daemon.start();
  const senders = httpSenders(
    `http://127.0.0.1:${daemon.port}/v1/traces`,
    { 'content-type': 'application/x-protobuf' },
    () => otlpBodies(shape),
  );
  return (await drive({ senders, batch: shape.batch, ...load }).finally(() => daemon.stop('SIGKILL'))).perSecond;
}

/** Arize Phoenix on Postgres, with its defaults and no telemetry. It answers before it stores, so its spans are counted. */
export async function phoenixRate(program: string, shape: Shape, seconds: number): Promise<number> {
  const [postgres, folder, port] = [await startLocalPostgres(), scratchFolder(), await freePort()];
  const daemon = new Daemon([program, 'serve'], port, {
    PATH: process.env.PATH,
    HOME: folder,
    PHOENIX_HOST: '127.0.0.1',
    PHOENIX_PORT: String(port),
    PHOENIX_GRPC_PORT: String(await freePort()),
    PHOENIX_SQL_DATABASE_URL: postgres.address.replace('localhost:5432', ''),
    PHOENIX_TELEMETRY_ENABLED: 'false',
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
  });
  const finished = (): Promise<number> =>
    eventually(
      async () =>
        Number((await queryOnce<{ count: string }>(postgres.address, 'SELECT count(*) FROM spans'))[0]!.count) /
        SPANS_PER_TRACE,
    );
  return otlpRate(daemon, shape, { until: { seconds }, finished, mostAhead: PHOENIX_QUEUE_TRACES }).finally(
    async () => {
      await postgres.stop();
      removeFolder(folder);
    },
  );
}

/** Jaeger 2 on Badger, which by default does not sync its writes. With no queue before it, an answer means stored. */
export async function jaegerRate(program: string, shape: Shape, seconds: number): Promise<number> {
  const [folder, port] = [scratchFolder(), await freePort()];
  const badger = { ephemeral: false, directories: { keys: folder, values: folder } };
  const config = {
    service: {
      extensions: ['jaeger_storage'],
      pipelines: { traces: { receivers: ['otlp'], exporters: ['jaeger_storage_exporter'] } },
      telemetry: { metrics: { level: 'none' } },
    },
    extensions: { jaeger_storage: { backends: { store: { badger } } } },
    receivers: { otlp: { protocols: { http: { endpoint: `127.0.0.1:${port}` } } } },
    exporters: { jaeger_storage_exporter: { trace_storage: 'store' } },
  };
  const file = join(folder, 'config.yaml');
  writeFileSync(file, JSON.stringify(config));
  const daemon = new Daemon([program, '--config', file], port, { OTEL_TRACES_SAMPLER: 'always_off' });
  return otlpRate(daemon, shape, { until: { seconds } }).finally(() => removeFolder(folder));
}
