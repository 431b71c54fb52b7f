import { randomBytes } from 'node:crypto';
import { Config, type EnvironmentVariables, type RunningPlatform, startPlatform } from '@agentdrift/platform';
import type { INestApplicationContext, Type } from '@nestjs/common';
import { startLocalPostgres } from './local-servers.js';

export interface RunningFeature {
  /** One of the providers of the loaded modules, or of the platform. */
  get: INestApplicationContext['get'];
  stop(): Promise<void>;
}

/** Loads some feature modules into this process, on a Postgres of their own, in which project 1 exists. */
export async function startFeature(modules: Type[], variables: EnvironmentVariables = {}): Promise<RunningFeature> {
  const postgres = await startLocalPostgres();
  let app: INestApplicationContext;
  const services = modules.map((module) => ({ module, setUp: (created: typeof app): void => void (app = created) }));
  const start = async (): Promise<RunningPlatform> => {
    const config = Config.local({
      DATABASE_URL: postgres.address,
      AGENTDRIFT_ADMIN_KEY: randomBytes(32).toString('hex'),
      AGENTDRIFT_ENCRYPTION_KEYS: randomBytes(32).toString('hex'),
      AGENTDRIFT_PORT: '0',
      AGENTDRIFT_LOG_LEVEL: 'error',
      ...variables,
    });
    return startPlatform(config, 'test', services);
  };
  const platform = await start().catch(async (error: unknown) => {
    await postgres.stop();
    throw error;
  });
  return { get: app!.get.bind(app!), stop: () => platform.stop().finally(() => postgres.stop()) };
}
