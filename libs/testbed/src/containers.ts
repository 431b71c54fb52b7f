import { spawnSync } from 'node:child_process';
import type { GenericContainer, StartedTestContainer } from 'testcontainers';
import { kafkaProperties } from './local-servers.js';
import { freePort } from './processes.js';
import type { Server } from './server.js';

export const dockerAnswers = (): boolean =>
  spawnSync('docker', ['info'], { stdio: 'ignore', timeout: 10_000 }).status === 0;

async function start(
  image: string,
  readyMessage: RegExp,
  configure: (container: GenericContainer) => GenericContainer,
  address: (container: StartedTestContainer) => string,
): Promise<Server> {
  const { GenericContainer, Wait } = await import('testcontainers');
  const container = await configure(new GenericContainer(image))
    .withWaitStrategy(Wait.forLogMessage(readyMessage))
    .start();
  return {
    address: address(container),
    stop: async () => {
      await container.stop();
    },
  };
}

const hostAndPort = (container: StartedTestContainer): string =>
  `${container.getHost()}:${container.getFirstMappedPort()}`;

export const startPostgresContainer = (): Promise<Server> =>
  start(
    'postgres:17-alpine',
    /listening on IPv4 address/,
    (container) =>
      container.withEnvironment({ POSTGRES_PASSWORD: 'test' }).withCommand(['-N', '300']).withExposedPorts(5432),
    (container) => `postgresql://postgres:test@${hostAndPort(container)}/postgres`,
  );

export const startRedisContainer = (): Promise<Server> =>
  start(
    'redis:8-alpine',
    /Ready to accept connections/,
    (container) => container.withExposedPorts(6379),
    (container) => `redis://${hostAndPort(container)}`,
  );

export async function startKafkaContainer(): Promise<Server> {
  const port = await freePort();
  const variables = Object.entries(kafkaProperties('', port, 9093)).map(
    ([name, value]) => [`KAFKA_${name.toUpperCase().replaceAll('.', '_')}`, value] as const,
  );
  return start(
    'apache/kafka:4.2.1',
    /Kafka Server started/,
    (container) =>
      container.withEnvironment(Object.fromEntries(variables)).withExposedPorts({ container: port, host: port }),
    () => `127.0.0.1:${port}`,
  );
}
