import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { waitFor } from '../concurrency/wait-for.js';
import { SetupError } from '../setup-error.js';
import { log } from '../telemetry/log.js';
import { findPostgresPrograms, postgresAccount } from './postgres-programs.js';

const USER = 'agentdrift';
const POLL_MS = 25;
const WAL_FILE_BYTES = 16 * 1024 * 1024;
/** Not the system's temporary folder, whose path can be too long for a socket or closed to Postgres's account. */
const SOCKET_FOLDER_PREFIX = '/tmp/agentdrift-';

const SERVER_SETTINGS = {
  listen_addresses: '',
  port: 5432,
  max_connections: 200,
  shared_buffers: '256MB',
  max_wal_size: '2GB',
  random_page_cost: 1.1,
  jit: 'off',
  log_checkpoints: 'off',
  log_min_error_statement: 'panic',
  log_error_verbosity: 'terse',
};

const urlOf = (socketFolder: string): string =>
  `postgresql://${USER}@localhost:${SERVER_SETTINGS.port}/postgres?host=${socketFolder}`;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * A Postgres server for one folder, reached only through a socket that no other user can open. Its owner holds an
 * advisory lock, which tells a second start from a server that `kill -9` left behind; that one is taken over.
 */
export class PrivatePostgres {
  private readonly account = postgresAccount();
  private socketFolder = '';
  private programs: string | undefined;
  private owner: pg.Client | undefined;
  private stopping = false;

  constructor(private readonly path: string) {}

  get url(): string {
    return urlOf(this.socketFolder);
  }

  /** The URL of the folder's server, if any process has one running. */
  runningAt(): string | undefined {
    const pid = Number(this.pidFileLine(0));
    return pid > 0 && isRunning(pid) ? urlOf(this.pidFileLine(4)) : undefined;
  }

  /** Says which build a start would use, or throws as the start would. */
  describePrograms(): string {
    const scratch = mkdtempSync(SOCKET_FOLDER_PREFIX);
    try {
      this.hand(scratch);
      const programs = findPostgresPrograms(this.major, this.account, scratch);
      return programs.startsWith(scratch) ? 'the packaged build' : `the build in ${programs}`;
    } finally {
      rmSync(scratch, { recursive: true });
    }
  }

  async start(): Promise<void> {
    this.stopping = false;
    const leftSocketFolder = this.pidFileLine(4);
    const survived = leftSocketFolder.startsWith(SOCKET_FOLDER_PREFIX) && existsSync(leftSocketFolder);
    this.socketFolder ||= survived ? leftSocketFolder : mkdtempSync(SOCKET_FOLDER_PREFIX);
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    await this.takeOwnership();
  }

  /** Stops the server. It can be started again at the same URL, until `dispose`. */
  async stop(): Promise<void> {
    this.stopping = true;
    await this.owner?.end();
    const pid = Number(this.pidFileLine(0));
    if (pid > 0 && isRunning(pid)) process.kill(pid, 'SIGINT');
    while (pid > 0 && this.pidFileLine(0) !== '' && isRunning(pid)) await sleep(POLL_MS);
  }

  async dispose(): Promise<void> {
    await this.stop();
    rmSync(this.socketFolder, { recursive: true, force: true });
  }

  private get logPath(): string {
    return `${this.path}.log`;
  }

  /** Of the server that wrote the folder. */
  private get major(): number | undefined {
    const versionFile = join(this.path, 'PG_VERSION');
    return existsSync(versionFile) ? Number(readFileSync(versionFile, 'utf8')) : undefined;
  }

  private pidFileLine(index: number): string {
    try {
      return readFileSync(join(this.path, 'postmaster.pid'), 'utf8').split('\n')[index] ?? '';
    } catch {
      return '';
    }
  }

  private async takeOwnership(): Promise<void> {
    const client = await this.connectOrLaunch();
    const { rows } = await client.query<{ free: boolean }>('SELECT pg_try_advisory_lock(0, 0) AS free');
    if (!rows[0]!.free) {
      await client.end();
      throw new SetupError(`Another Agent Drift is running on ${this.path}. Stop it, or choose another --data-dir.`);
    }
    this.owner = client.once('end', () => {
      if (!this.stopping) void this.recover();
    });
  }

  private async recover(): Promise<void> {
    log.warn('the private Postgres went away; starting it again');
    await waitFor('the private Postgres', async () => {
      if (!this.stopping) await this.takeOwnership().catch((error: Error) => Promise.reject(new Error(error.message)));
    });
  }

  private async connectOrLaunch(): Promise<pg.Client> {
    for (let server: ChildProcess | undefined; ; await sleep(POLL_MS)) {
      const client = new pg.Client(this.url).on('error', () => {});
      const failure = await client.connect().then(
        () => undefined,
        (error: NodeJS.ErrnoException) => error,
      );
      if (!failure) return client;
      const startingUp = failure.code === '57P03';
      if (server && (server.exitCode !== null || server.signalCode !== null)) throw this.failure('start');
      // It runs, but turns sessions away, as it does on a full disk. Trying on would hide that from the operator.
      if (server && !startingUp && failure instanceof pg.DatabaseError) {
        server.kill('SIGQUIT');
        throw this.failure('take a connection');
      }
      if (!startingUp) server ??= await this.launch();
    }
  }

  private async launch(): Promise<ChildProcess> {
    const { major } = this;
    this.hand(this.socketFolder);
    this.programs ??= findPostgresPrograms(major, this.account, this.socketFolder);
    if (major === undefined) await this.initialise();
    const settings = Object.entries({ ...SERVER_SETTINGS, unix_socket_directories: this.socketFolder });
    const server = this.run(
      'postgres',
      this.path,
      settings.flatMap(([name, value]) => ['-c', `${name}=${value}`]),
    );
    server.unref();
    return server;
  }

  /** Made under another name, so that an interrupted first start leaves no half-made database. */
  private async initialise(): Promise<void> {
    const draft = `${this.path}.new`;
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    this.hand(draft);
    const initdb = this.run('initdb', draft, ['-U', USER, '--auth=trust', '--encoding=UTF8', '--locale=C']);
    const [code] = (await once(initdb, 'exit')) as [number | null];
    if (code !== 0) throw this.failure('create its database');
    renameSync(draft, this.path);
  }

  private hand(folder: string): void {
    if (this.account) chownSync(folder, this.account.uid, this.account.gid);
  }

  /**
   * Detached, so that Ctrl-C reaches the services first. Another account may not be allowed through the folder's
   * parents, such as root's home, so it is given the folder as an open descriptor.
   */
  private run(program: string, folder: string, args: string[]): ChildProcess {
    const output = openSync(this.logPath, 'w', 0o600);
    const descriptor = openSync(folder, 'r');
    const reachable = this.account && process.platform === 'linux' ? '/proc/self/fd/3' : folder;
    const child = spawn(join(this.programs!, program), ['-D', reachable, ...args], {
      ...this.account,
      cwd: '/',
      env: { PATH: process.env.PATH, LC_ALL: 'C' },
      detached: true,
      stdio: ['ignore', output, output, descriptor],
    });
    closeSync(output);
    closeSync(descriptor);
    return child;
  }

  private failure(action: string): SetupError {
    const lastLines = readFileSync(this.logPath, 'utf8').trim().split('\n').slice(-5).join('\n');
    // On a full disk, Postgres cannot write down why it stopped.
    const { bavail, bsize } = statfsSync(dirname(this.path));
    const cause = bavail * bsize < WAL_FILE_BYTES ? 'The disk is full. Free some space, and start again.' : lastLines;
    return new SetupError(`Postgres could not ${action} in ${this.path}:\n${cause}`);
  }
}
