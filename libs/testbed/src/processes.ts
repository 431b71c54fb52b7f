import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

const KEPT_OUTPUT_CHARS = 1_000_000;
/** Below the ports that the system hands out by itself. */
const PORTS = { from: 20_000, to: 32_000 };

export const isInstalled = (program: string): boolean => !spawnSync(program, ['--version']).error;

/** A port that stays free while its server starts or restarts: this process holds the same UDP port, as its claim. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(PORTS.from, PORTS.to);
    const claim = createSocket('udp4').bind(port, '127.0.0.1').unref();
    const claimed = await once(claim, 'listening').then(
      () => true,
      (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? false : Promise.reject(error)),
    );
    if (claimed && !(await isListening(port))) return port;
    claim.close();
  }
}

export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Repeats `check` until it stops throwing, and gives its result; or the error of a try that began past the deadline. */
export async function eventually<T>(check: () => Promise<T> | T, timeoutMs = 60_000): Promise<T> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(100)) {
    const isLastTry = Date.now() > deadline;
    try {
      return await check();
    } catch (error) {
      if (isLastTry) throw error;
    }
  }
}

/** A server process that can be stopped, killed and started again. */
export class Daemon {
  /** Standard output and error of every start so far. */
  output = '';
  private child: ChildProcess | undefined;

  constructor(
    private readonly command: readonly [string, ...string[]],
    readonly port: number,
    readonly env: NodeJS.ProcessEnv = process.env,
    private readonly cwd?: string,
  ) {}

  get pid(): number | undefined {
    return this.running ? this.child!.pid : undefined;
  }

  get exitCode(): number | null | undefined {
    return this.child?.exitCode;
  }

  /** The port of its metrics and probes, once it has logged one. */
  get internalUrl(): string {
    const port = [...this.output.matchAll(/"port":(\d+),"msg":"serving metrics/g)].at(-1)?.[1];
    if (!port) throw new Error(`No metrics port has been logged:\n${this.output.slice(-2000)}`);
    return `http://127.0.0.1:${port}`;
  }

  private get running(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** Resolves once it listens. */
  async start(): Promise<this> {
    this.launch();
    while (!(await isListening(this.port))) {
      await sleep(50);
      if (!this.running) throw new Error(`${this.command.join(' ')} stopped:\n${this.output.slice(-4000)}`);
    }
    return this;
  }

  launch(): void {
    const [program, ...args] = this.command;
    this.child = spawn(program, args, { env: this.env, cwd: this.cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    const keep = (text: Buffer | Error): void => {
      this.output = (this.output + String(text)).slice(-KEPT_OUTPUT_CHARS);
    };
    this.child.on('error', keep);
    for (const stream of [this.child.stdout, this.child.stderr]) stream!.on('data', keep);
  }

  copyOutputTo(destination: NodeJS.WritableStream): void {
    this.child!.stderr!.on('data', (text: Buffer) => destination.write(text));
  }

  /** It keeps its connections, and answers nothing until `thaw`. */
  freeze(): void {
    this.child!.kill('SIGSTOP');
  }

  thaw(): void {
    this.child!.kill('SIGCONT');
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    if (!this.running) return;
    const exited = once(this.child!, 'exit');
    this.child!.kill(signal);
    await exited;
  }
}
