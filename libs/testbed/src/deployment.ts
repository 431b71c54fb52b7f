import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { SERVICE_NAMES, type ServiceName } from '@agentdrift/contracts';
import pg from 'pg';
import type { Infrastructure } from './infrastructure.js';
import { removeFolder, scratchFolder } from './local-servers.js';
import { Daemon, freePort } from './processes.js';

export const CLI = resolve('apps/cli/bin/agentdrift.js');

type Variables = Record<string, string | undefined>;

export interface CliResult {
  code: number;
  stdout: string;
  stderr: string;
}

export interface ApiResult<Body> {
  status: number;
  headers: Headers;
  body: Body;
}

/** The machine's variables, less any that would point the product at something real. */
export const cleanVariables = (): Variables =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(AGENTDRIFT_|KAFKA_|DATABASE_URL|REDIS_URL)/.test(name)),
  );

/** A busy test machine is slow, which is no outage. */
const PATIENT = { AGENTDRIFT_INGEST_TIMEOUT_SECONDS: '60' };

const newSecret = (): string => randomBytes(24).toString('hex');

export function runCli(
  args: readonly string[],
  variables: Variables = {},
  input: string | Buffer = '',
): Promise<CliResult> {
  return new Promise((done) => {
    const options = { env: { ...cleanVariables(), ...variables }, maxBuffer: Infinity };
    const child = execFile(process.execPath, [CLI, ...args], options, (_error, stdout, stderr) =>
      done({ code: child.exitCode ?? -1, stdout, stderr }),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}

export async function queryOnce<Row extends object>(
  url: string,
  sql: string,
  parameters: unknown[] = [],
): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<Row>(sql, parameters).finally(() => client.end())).rows;
}

/** The built product, running as the processes that a user would start. */
export abstract class Deployment {
  readonly daemons: { service: ServiceName | 'all'; daemon: Daemon }[] = [];

  protected constructor(
    readonly port: number,
    readonly variables: Variables,
  ) {}

  abstract get adminKey(): string;
  abstract get databaseUrl(): string;

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  get logs(): string {
    return this.daemons.map(({ daemon }) => daemon.output).join('');
  }

  /** Calls a path under `/api/v1` as the administrator. A header set to undefined is left out. */
  async api<Body>(method: string, path: string, body?: unknown, headers: Variables = {}): Promise<ApiResult<Body>> {
    const all = { authorization: `Bearer ${this.adminKey}`, 'content-type': 'application/json', ...headers };
    const response = await fetch(`${this.url}/api/v1${path}`, {
      method,
      headers: Object.entries(all).filter((header): header is [string, string] => header[1] !== undefined),
      body: typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.split(';')[0]!.endsWith('json');
    return { status: response.status, headers: response.headers, body: (isJson ? JSON.parse(text) : text) as Body };
  }

  /** The body of a GET that has to succeed. */
  async get<Body>(path: string): Promise<Body> {
    const { status, body } = await this.api<Body>('GET', path);
    if (status !== 200) throw new Error(`GET ${path} answered ${status}: ${JSON.stringify(body)}`);
    return body;
  }

  /** Sends traces that all have to be accepted. */
  async send(traces: readonly unknown[]): Promise<void> {
    const { status, body } = await this.api<{ accepted: number }>('POST', '/traces', { traces });
    if (body.accepted !== traces.length) throw new Error(`POST /traces answered ${status}: ${JSON.stringify(body)}`);
  }

  cli(args: readonly string[], input?: string | Buffer): Promise<CliResult> {
    return runCli(args, { AGENTDRIFT_ENDPOINT: this.url, AGENTDRIFT_API_KEY: this.adminKey }, input);
  }

  /** Starts every process that is not running. */
  async start(): Promise<this> {
    await Promise.all(this.daemons.filter(({ daemon }) => !daemon.pid).map(({ daemon }) => daemon.start()));
    return this;
  }

  async halt(signal: NodeJS.Signals): Promise<void> {
    await Promise.all(this.daemons.map(({ daemon }) => daemon.stop(signal)));
  }

  /** Stops for good, and removes what was stored. */
  abstract dispose(): Promise<void>;

  protected addDaemon(service: ServiceName | 'all', args: readonly string[], port: number): Daemon {
    const variables = { ...cleanVariables(), ...PATIENT, ...this.variables, AGENTDRIFT_PORT: String(port) };
    const daemon = new Daemon([process.execPath, CLI, ...args], port, variables);
    this.daemons.push({ service, daemon });
    return daemon;
  }
}

export class LocalDeployment extends Deployment {
  static async start(variables: Variables = {}): Promise<LocalDeployment> {
    const deployment = new LocalDeployment(await freePort(), { AGENTDRIFT_DATA_DIR: scratchFolder(), ...variables });
    deployment.addDaemon('all', ['serve'], deployment.port);
    return deployment.start();
  }

  get dataFolder(): string {
    return this.variables.AGENTDRIFT_DATA_DIR!;
  }

  get adminKey(): string {
    return this.variables.AGENTDRIFT_ADMIN_KEY ?? readFileSync(join(this.dataFolder, 'admin.key'), 'utf8').trim();
  }

  get databaseUrl(): string {
    if (this.variables.DATABASE_URL) return this.variables.DATABASE_URL;
    const socketFolder = readFileSync(join(this.dataFolder, 'postgres', 'postmaster.pid'), 'utf8').split('\n')[4];
    return `postgresql://agentdrift@localhost/postgres?host=${socketFolder}`;
  }

  async dispose(): Promise<void> {
    await this.halt('SIGTERM');
    removeFolder(this.dataFolder);
  }
}

/** One process for each service, with a database and a topic prefix of its own. */
export class ClusterDeployment extends Deployment {
  static async start(infrastructure: Infrastructure, variables: Variables = {}): Promise<ClusterDeployment> {
    const name = `test_${randomBytes(4).toString('hex')}`;
    await queryOnce(infrastructure.postgres, `CREATE DATABASE ${name}`);
    const [port, ingestPort] = [Number(variables.AGENTDRIFT_PORT ?? (await freePort())), await freePort()];
    const deployment = new ClusterDeployment(port, {
      DATABASE_URL: Object.assign(new URL(infrastructure.postgres), { pathname: name }).href,
      REDIS_URL: infrastructure.redis,
      KAFKA_BROKERS: infrastructure.kafka,
      AGENTDRIFT_TOPIC_PREFIX: `${name}.`,
      AGENTDRIFT_ADMIN_KEY: newSecret(),
      AGENTDRIFT_ENCRYPTION_KEYS: newSecret(),
      AGENTDRIFT_INGEST_URL: `http://127.0.0.1:${ingestPort}`,
      AGENTDRIFT_PUBLIC_URL: `http://127.0.0.1:${port}`,
      ...variables,
    });
    const fixedPorts: Partial<Record<ServiceName, number>> = { 'api-gateway': port, ingest: ingestPort };
    for (const service of SERVICE_NAMES)
      deployment.addDaemon(service, ['service', service], fixedPorts[service] ?? (await freePort()));
    return deployment.start();
  }

  get adminKey(): string {
    return this.variables.AGENTDRIFT_ADMIN_KEY!;
  }

  get databaseUrl(): string {
    return this.variables.DATABASE_URL!;
  }

  topic(name: string): string {
    return this.variables.AGENTDRIFT_TOPIC_PREFIX + name;
  }

  async addReplica(service: ServiceName): Promise<Daemon> {
    return this.addDaemon(service, ['service', service], await freePort()).start();
  }

  async removeReplica(replica: Daemon): Promise<void> {
    this.daemons.splice(
      this.daemons.findIndex(({ daemon }) => daemon === replica),
      1,
    );
    await replica.stop();
  }

  dispose(): Promise<void> {
    return this.halt('SIGKILL');
  }
}
