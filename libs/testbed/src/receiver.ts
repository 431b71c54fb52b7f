import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  /** By `performance.now()`. */
  at: number;
}

/** A server on loopback that keeps every request, and answers 200 unless its path has an answer of its own. */
export class Receiver {
  readonly requests: Received[] = [];
  readonly answers = new Map<string, (response: ServerResponse, request: Received) => void>();
  private readonly server: Server = createServer({ keepAliveTimeout: 0 }, (incoming, response) => {
    const keep = (body: string): void => {
      const request = { path: incoming.url!, headers: incoming.headers, body, at: performance.now() };
      this.requests.push(request);
      const answer = this.answers.get(request.path);
      if (answer) answer(response, request);
      else response.end();
    };
    text(incoming).then(keep, () => response.destroy());
  });

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  url(path: string): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${path}`;
  }

  /** The JSON bodies that were sent to a path, oldest first. */
  bodies<Body>(path: string): Body[] {
    return this.requests.filter((request) => request.path === path).map(({ body }) => JSON.parse(body) as Body);
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }
}
