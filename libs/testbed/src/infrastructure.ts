import { dockerAnswers, startKafkaContainer, startPostgresContainer, startRedisContainer } from './containers.js';
import { startLocalKafka, startLocalPostgres, startLocalRedis } from './local-servers.js';
import type { Server } from './server.js';

/** The addresses of what a cluster runs on. */
export interface Infrastructure {
  postgres: string;
  redis: string;
  kafka: string;
}

/** Real servers: in containers when a Docker engine answers, and otherwise as local processes. */
export async function startInfrastructure(): Promise<Infrastructure & { stop(): Promise<void> }> {
  const starters: (() => Promise<Server>)[] = dockerAnswers()
    ? [startPostgresContainer, startRedisContainer, startKafkaContainer]
    : [startLocalPostgres, startLocalRedis, startLocalKafka];
  const results = await Promise.allSettled(starters.map((start) => start()));
  const servers = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  const stop = async (): Promise<void> => {
    await Promise.all(servers.map((server) => server.stop()));
  };
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) {
    await stop();
    throw failure.reason;
  }
  const [postgres, redis, kafka] = servers.map(({ address }) => address) as [string, string, string];
  return { postgres, redis, kafka, stop };
}
