import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PrivatePostgres } from '@agentdrift/platform/local';
import { Daemon, freePort, isInstalled } from './processes.js';
import { type LocalServer, Unavailable } from './server.js';

const run = promisify(execFile);

const KAFKA_POM = 'libs/testbed/kafka/pom.xml';

export const scratchFolder = (): string => mkdtempSync(join(tmpdir(), 'agentdrift-test-'));
export const removeFolder = (path: string): void => rmSync(path, { recursive: true, force: true });

export async function startLocalPostgres(): Promise<LocalServer> {
  const folder = scratchFolder();
  const postgres = new PrivatePostgres(join(folder, 'postgres'));
  await postgres.start().catch((error: Error) => Promise.reject(new Unavailable(error.message)));
  let frozen: number[] = [];
  return {
    address: postgres.url,
    freeze: async () => {
      const postmaster = readFileSync(join(folder, 'postgres', 'postmaster.pid'), 'utf8').split('\n')[0]!;
      process.kill(Number(postmaster), 'SIGSTOP');
      const { stdout } = await run('pgrep', ['-P', postmaster]);
      frozen = [postmaster, ...stdout.trim().split('\n')].map(Number);
      for (const pid of frozen) process.kill(pid, 'SIGSTOP');
    },
    thaw: () => frozen.reverse().forEach((pid) => process.kill(pid, 'SIGCONT')),
    interrupt: () => postgres.stop(),
    resume: () => postgres.start(),
    stop: () => postgres.dispose().then(() => removeFolder(folder)),
  };
}

async function startDaemon(daemon: Daemon, address: string, folder: string): Promise<LocalServer> {
  await daemon.start();
  return {
    address,
    freeze: async () => daemon.freeze(),
    thaw: () => daemon.thaw(),
    interrupt: () => daemon.stop('SIGKILL'),
    resume: async () => {
      await daemon.start();
    },
    stop: () => daemon.stop('SIGKILL').then(() => removeFolder(folder)),
  };
}

/** It saves only when told to, so an interruption loses what came after. */
export async function startLocalRedis(): Promise<LocalServer> {
  if (!isInstalled('redis-server')) throw new Unavailable('Redis needs Docker, or redis-server on the PATH');
  const [port, folder] = [await freePort(), scratchFolder()];
  const command = [
    'redis-server',
    '--bind',
    '127.0.0.1',
    '--port',
    String(port),
    '--save',
    '',
    '--dir',
    folder,
  ] as const;
  return startDaemon(new Daemon(command, port), `redis://127.0.0.1:${port}`, folder);
}

/** Apache Kafka's jars, fetched from Maven Central on first use. */
export async function kafkaClassPath(): Promise<string> {
  const version = createHash('sha256').update(readFileSync(KAFKA_POM)).digest('hex').slice(0, 12);
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'agentdrift');
  const jars = join(cache, `kafka-${version}`);
  if (!isInstalled('java')) throw new Unavailable('Kafka needs Docker, or Java 17 and Maven');
  if (!existsSync(jars)) {
    mkdirSync(cache, { recursive: true });
    const draft = mkdtempSync(`${jars}-`);
    await run('mvn', ['-q', '-B', '-f', KAFKA_POM, 'dependency:copy-dependencies', `-DoutputDirectory=${draft}`]).catch(
      (error: Error) => Promise.reject(new Unavailable(`Maven could not fetch Kafka: ${error.message}`)),
    );
    if (existsSync(jars)) removeFolder(draft);
    else renameSync(draft, jars);
  }
  return join(jars, '*');
}

/** The settings of a single node that is both broker and controller. */
export function kafkaProperties(bindHost: string, port: number, controllerPort: number): Record<string, string> {
  return {
    'process.roles': 'broker,controller',
    'node.id': '1',
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    listeners: `PLAINTEXT://${bindHost}:${port},CONTROLLER://127.0.0.1:${controllerPort}`,
    'advertised.listeners': `PLAINTEXT://127.0.0.1:${port}`,
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map': 'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT',
    'auto.create.topics.enable': 'false',
    'offsets.topic.replication.factor': '1',
    'offsets.topic.num.partitions': '2',
    'transaction.state.log.replication.factor': '1',
    'transaction.state.log.min.isr': '1',
    'group.initial.rebalance.delay.ms': '0',
  };
}

/** `overrides` is given the broker's own properties, and changes or adds some. */
export async function startLocalKafka(
  overrides: (properties: Record<string, string>) => Record<string, string> = () => ({}),
): Promise<LocalServer> {
  const java = [
    '-Xmx512m',
    '-XX:+UseSerialGC',
    '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
    '-cp',
    await kafkaClassPath(),
  ];
  const [port, folder] = [await freePort(), scratchFolder()];
  const properties = { ...kafkaProperties('127.0.0.1', port, await freePort()), 'log.dirs': join(folder, 'logs') };
  const file = join(folder, 'server.properties');
  writeFileSync(
    file,
    Object.entries({ ...properties, ...overrides(properties) })
      .map((entry) => entry.join('='))
      .join('\n'),
  );
  const clusterId = `A${randomBytes(16).toString('base64url').slice(1)}`;
  await run('java', [...java, 'kafka.tools.StorageTool', 'format', '-t', clusterId, '-c', file]);
  return startDaemon(new Daemon(['java', ...java, 'kafka.Kafka', file], port), `127.0.0.1:${port}`, folder);
}
