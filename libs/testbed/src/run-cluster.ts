// `npm run cluster`: the topology of docker-compose.yml as local processes, on servers that last as long as it does.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { SERVICE_NAMES, type ServiceName } from '@agentdrift/contracts';
import { ClusterDeployment } from './deployment.js';
import { startInfrastructure } from './infrastructure.js';
import { isListening } from './processes.js';

function extraReplicas(scale: string): ServiceName[] {
  const [, name, count] = /^(.+)=([1-9]\d?)$/.exec(scale) ?? [];
  const service = SERVICE_NAMES.find((candidate) => candidate === name);
  if (!service) throw new Error(`--scale takes SERVICE=COUNT. The services: ${SERVICE_NAMES.join(', ')}.`);
  return Array.from({ length: Number(count) - 1 }, () => service);
}

function describe({ url, adminKey, daemons, variables }: ClusterDeployment): string {
  return [
    `Agent Drift is listening on ${url}`,
    ...daemons.map(({ service, daemon }) => `  ${service.padEnd(14)} pid ${daemon.pid}  ${daemon.internalUrl}/metrics`),
    `  Kafka          ${variables.KAFKA_BROKERS}, with topics under ${variables.AGENTDRIFT_TOPIC_PREFIX}`,
    `For the command line and the SDKs: export AGENTDRIFT_ENDPOINT=${url} AGENTDRIFT_API_KEY=${adminKey}`,
    'Press Ctrl-C to stop. Nothing is kept.',
  ].join('\n');
}

async function runCluster(): Promise<void> {
  const port = { type: 'string', default: process.env.AGENTDRIFT_PORT || '8000' } as const;
  const { values } = parseArgs({ options: { port, scale: { type: 'string', multiple: true, default: [] } } });
  const replicas = values.scale.flatMap(extraReplicas);
  if (await isListening(Number(values.port)))
    throw new Error(`Port ${values.port} is taken. Choose another with --port.`);
  const interrupted = new EventTarget();
  const stopping = once(interrupted, 'stop');
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.dispatchEvent(new Event('stop')));

  console.log('Starting Postgres, Redis and Kafka…');
  const servers = await startInfrastructure();
  try {
    const cluster = await ClusterDeployment.start(servers, {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith('AGENTDRIFT_'))),
      AGENTDRIFT_PORT: values.port,
      AGENTDRIFT_METRICS_PORT: '0',
    });
    await Promise.all(replicas.map((service) => cluster.addReplica(service)));
    console.log(describe(cluster));
    for (const { daemon } of cluster.daemons) daemon.copyOutputTo(process.stderr);
    await stopping;
    await cluster.dispose();
  } finally {
    await servers.stop();
  }
}

await runCluster().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
