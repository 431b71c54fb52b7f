import 'reflect-metadata';
import type { AddressInfo } from 'node:net';
import type { ServiceName } from '@agentdrift/contracts';
import { type DynamicModule, Module, type Provider, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Jobs } from './background/jobs.js';
import { Loops } from './background/loops.js';
import { requireHandlers } from './background/missing-handlers.js';
import { Sweeps } from './background/sweeps.js';
import { Bus, PassOnErrors } from './bus/bus.js';
import { ConsumerAttemptRepository } from './bus/consumer-attempt.repository.js';
import { DirectBus } from './bus/direct-bus.js';
import { EnvelopeCodec } from './bus/envelope.js';
import { KafkaBus } from './bus/kafka-bus.js';
import { OutboxRelay } from './bus/outbox-relay.js';
import { OutboxRepository } from './bus/outbox.repository.js';
import { safeguardsOf } from './bus/safeguards.js';
import { waitFor } from './concurrency/wait-for.js';
import { Config } from './config.js';
import { Database } from './database/database.js';
import { EncryptionKeyRepository, registerKeyring } from './encryption/encryption-keys.js';
import { KeyHeartbeat } from './encryption/key-heartbeat.js';
import { Keyring, MissingKeyError } from './encryption/keyring.js';
import { HealthController } from './http/health.controller.js';
import { ProblemFilter } from './http/problem.js';
import { createHttpAdapter, validation } from './http/server.js';
import { Outbound } from './outbound/outbound.js';
import { SetupError } from './setup-error.js';
import { Health } from './telemetry/health.js';
import { limitHeapGrowth } from './telemetry/heap.js';
import { InternalServer } from './telemetry/internal-server.js';
import { startLagAlarm } from './telemetry/lag-alarm.js';
import { log, nestLogger } from './telemetry/log.js';

/** What a service gives to the process that runs it. */
export interface Service {
  /** With a name, the process does not start unless that service's topics and jobs all have handlers. */
  name?: ServiceName;
  module: Type | DynamicModule;
  /** Adds what is not a controller's route, before the server listens. */
  setUp?: (app: NestFastifyApplication) => Promise<void> | void;
  /**
   * Gives the metrics of the whole installation. The service that has them also watches the consumers' lag, and stays
   * ready while Kafka is away, when people need it most.
   */
  installationMetrics?: (app: NestFastifyApplication) => Promise<string>;
}

export interface RunningPlatform {
  url: string;
  /** Finishes the work in hand, then lets go of every connection. */
  stop(): Promise<void>;
}

/** SQLSTATEs for a wrong password, an unknown role and an unknown database, which waiting does not fix. */
const REFUSED_BY_POSTGRES = new Set(['28P01', '28000', '3D000']);

export function connectDatabase(url: string): Promise<Database> {
  return waitFor('Postgres', () =>
    new Database(url).initialize().catch((error: Error & { code?: string }) => {
      throw REFUSED_BY_POSTGRES.has(error.code ?? '') ? new SetupError(`DATABASE_URL: ${error.message}`) : error;
    }),
  );
}

@Module({ controllers: [HealthController] })
class PlatformModule {}

function rootModule(services: readonly Service[], instances: Provider[]): DynamicModule {
  const providers = [
    ...instances,
    Loops,
    Jobs,
    Sweeps,
    KeyHeartbeat,
    EncryptionKeyRepository,
    OutboxRepository,
    OutboxRelay,
    ConsumerAttemptRepository,
  ];
  return {
    module: PlatformModule,
    global: true,
    imports: services.map(({ module }) => module),
    providers,
    exports: providers,
  };
}

async function createApp(root: DynamicModule, services: readonly Service[], bus: Bus): Promise<NestFastifyApplication> {
  const options = { logger: nestLogger, bodyParser: false, abortOnError: false };
  const app = await NestFactory.create<NestFastifyApplication>(root, createHttpAdapter(), options);
  app.useGlobalFilters(new ProblemFilter()).useGlobalPipes(validation);
  const subscribers = app.connectMicroservice({ strategy: bus }, { deferInitialization: true });
  subscribers.useGlobalFilters(new PassOnErrors());
  for (const service of services) await service.setUp?.(app);
  return app;
}

async function listen(app: NestFastifyApplication, { settings }: Config): Promise<string> {
  const { AGENTDRIFT_HOST: host, AGENTDRIFT_PORT: port } = settings;
  // Not `app.listen`, which logs a taken port as an unexpected error.
  const server = app.getHttpAdapter().getInstance();
  await server.listen({ port, host }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE')
      throw new SetupError(`Port ${port} is taken. Choose another with --port or AGENTDRIFT_PORT.`);
    throw error.syscall ? new SetupError(`Cannot listen on ${host}:${port}: ${error.message}`) : error;
  });
  settings.AGENTDRIFT_PORT = (app.getHttpServer().address() as AddressInfo).port;
  return `http://${host.includes(':') ? `[${host}]` : host}:${settings.AGENTDRIFT_PORT}`;
}

/** Node closes the connections that are idle at first, but would wait for those that become idle later. */
async function closeApp(app: NestFastifyApplication): Promise<void> {
  const closingIdle = setInterval(() => app.getHttpServer().closeIdleConnections(), 100);
  await app.close().finally(() => clearInterval(closingIdle));
}

/** Runs services in this process: all of them in local mode, one in a cluster. `name` names it in logs and to Kafka. */
export async function startPlatform(
  config: Config,
  name: string,
  services: readonly Service[],
): Promise<RunningPlatform> {
  limitHeapGrowth(config);
  log.level = config.settings.AGENTDRIFT_LOG_LEVEL;
  log.setBindings({ service: name });
  const closers: (() => Promise<void>)[] = [];
  const health = new Health();
  const stop = async (): Promise<void> => {
    health.draining();
    for (const close of closers.splice(0).reverse()) await close();
  };
  try {
    const outbound = new Outbound(config.settings.AGENTDRIFT_ALLOWED_HOSTS);
    closers.push(() => outbound.close());
    const internal = await InternalServer.start(config.settings, name, health);
    if (internal) closers.push(() => internal.stop());
    const database = await connectDatabase(config.settings.DATABASE_URL);
    closers.push(() => database.destroy());
    await database.migrate();
    const keyring = new Keyring(config.settings.AGENTDRIFT_ENCRYPTION_KEYS);
    await registerKeyring(database, keyring);
    const bus = config.cluster
      ? await KafkaBus.connect(config.cluster, new EnvelopeCodec(keyring, database), name)
      : new DirectBus();
    closers.push(() => bus.disconnect());
    const root = rootModule(services, [
      { provide: Config, useValue: config },
      { provide: Database, useValue: database },
      { provide: Keyring, useValue: keyring },
      { provide: Outbound, useValue: outbound },
      { provide: Bus, useValue: bus },
      { provide: Health, useValue: health },
    ]);
    const app = await createApp(root, services, bus);
    closers.push(() => closeApp(app));
    internal?.countRequests(app.getHttpAdapter().getInstance());
    if (bus instanceof KafkaBus) bus.safeguards = safeguardsOf(app, bus);
    await app.startAllMicroservices();
    const { installationMetrics } = services.find((service) => service.installationMetrics) ?? {};
    if (installationMetrics) startLagAlarm(app.get(Loops), bus);
    if (installationMetrics && internal) internal.moreMetrics = () => installationMetrics(app);
    await app.init();
    requireHandlers(
      services.flatMap((service) => service.name ?? []),
      bus,
      app.get(Jobs),
    );
    health.started(database, bus, !installationMetrics);
    return { url: await listen(app, config), stop };
  } catch (error) {
    await stop();
    throw error instanceof MissingKeyError ? new SetupError(error.message) : error;
  }
}
