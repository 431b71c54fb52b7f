import type { Deployment } from '@agentdrift/testbed';
import { p95, type Timings } from '../timing.js';

const FAILED = 1;

/** Calls an installation's API and commands as its administrator, and keeps each call's time under its route or name. */
export class Stopwatch {
  private readonly taken = new Map<string, number[]>();

  private constructor(
    readonly app: Deployment,
    /** Such as `GET /runs/{run_id}`: every operation under `/api/v1` in the server's OpenAPI document. */
    readonly routes: readonly string[],
  ) {}

  static async on(app: Deployment): Promise<Stopwatch> {
    const { paths } = (await (await fetch(`${app.url}/openapi.json`)).json()) as { paths: Record<string, object> };
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      path.startsWith('/api/v1/')
        ? Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.slice(7)}`)
        : [],
    );
    return new Stopwatch(app, routes);
  }

  /** The p95 of each, in milliseconds. */
  get timings(): Timings {
    return Object.fromEntries(Array.from(this.taken, ([name, taken]) => [name, p95(taken)]));
  }

  async time<T>(name: string, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    this.taken.set(name, [...(this.taken.get(name) ?? []), performance.now() - start]);
    return result;
  }

  /** Takes a request such as `GET /runs/r-1`, which has to succeed. */
  async call<Body = { id: string }>(request: string, body?: object, name = this.routeOf(request)): Promise<Body> {
    const [method, path] = request.split(' ') as [string, string];
    const answer = await this.time(name, () => this.app.api<Body>(method, path, body));
    if (answer.status >= 300) throw new Error(`${request} answered ${answer.status}: ${JSON.stringify(answer.body)}`);
    return answer.body;
  }

  /** Times a command such as `keys create` from the start of its process to its end, and gives what it printed. */
  async run(command: string, ...args: string[]): Promise<string> {
    const name = `agentdrift ${command}`;
    const { code, stdout, stderr } = await this.time(name, () => this.app.cli([...command.split(' '), ...args]));
    if (code === FAILED) throw new Error(`${name} ${args.join(' ')}: ${stderr}`);
    return stdout;
  }

  private routeOf(request: string): string {
    const route = this.routes.find((route) => RegExp(`^${route.replace(/\{\w+\}/g, '[^/]+')}(\\?|$)`).test(request));
    if (!route) throw new Error(`The API has no route for ${request}`);
    return route;
  }
}
