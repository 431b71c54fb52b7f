import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { buildConnector, EnvHttpProxyAgent } from 'undici';
import type { EnvironmentVariables } from '../config.js';
import { type AddressRule, addressRule } from './address-rules.js';

const CONNECT_TIMEOUT_MS = 10_000;

export interface OutboundLimits {
  /** For the whole exchange, the body included. */
  timeoutMs: number;
  /** After decompression. */
  maxResponseBytes: number;
}

/** A call that the rules forbid. Trying again does not help. The message holds no part of a URL but its host. */
export class OutboundRefused extends Error {
  override readonly name = 'OutboundRefused';
}

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
const portOf = ({ port, protocol }: Pick<URL, 'port' | 'protocol'>): number =>
  Number(port) || (protocol === 'https:' ? 443 : 80);

function bounded(response: Response, maxBytes: number): Response {
  if (!response.body) return response;
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((bytes += chunk.length) > maxBytes) throw new OutboundRefused(`The answer is over ${maxBytes} bytes long.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}

/** The one way to call an address that a user gave. */
export class Outbound {
  private readonly allows: AddressRule;
  private readonly dispatcher: EnvHttpProxyAgent;
  private readonly hasProxy: boolean;

  constructor(allowedHosts: readonly string[], variables: EnvironmentVariables = process.env) {
    this.allows = addressRule(allowedHosts);
    const read = (name: string): string => variables[name.toLowerCase()] || variables[name] || '';
    const proxies = { httpProxy: read('HTTP_PROXY'), httpsProxy: read('HTTPS_PROXY') };
    this.hasProxy = proxies.httpProxy !== '' || proxies.httpsProxy !== '';
    this.dispatcher = new EnvHttpProxyAgent({
      ...proxies,
      noProxy: read('NO_PROXY'),
      connect: (options, done) =>
        buildConnector({ timeout: CONNECT_TIMEOUT_MS, lookup: this.lookupFor(portOf(options)) })(options, done),
    });
  }

  /** A `fetch` under the rules. A redirect is given back as it is, and a URL's user and password become Basic auth. */
  fetcher({ timeoutMs, maxResponseBytes }: OutboundLimits): typeof fetch {
    return async (input, init = {}) => {
      const given = input instanceof Request ? input : undefined;
      const url = new URL(input instanceof Request ? input.url : input);
      if (!/^https?:$/.test(url.protocol)) throw new OutboundRefused('Only http and https URLs can be called.');
      // Sockets look up no literal address, and a proxy looks names up for itself.
      if (this.hasProxy || isIP(hostOf(url))) await this.checkUrl(url);
      const headers = new Headers(init.headers ?? given?.headers);
      if (url.username || url.password) {
        const credentials = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
        if (!headers.has('authorization')) headers.set('authorization', `Basic ${credentials}`);
        url.username = url.password = '';
      }
      const deadline = new AbortController();
      const timeout = new DOMException(`No answer within ${timeoutMs / 1000} s`, 'TimeoutError');
      setTimeout(() => deadline.abort(timeout), timeoutMs).unref();
      const response = await fetch(given ?? url, {
        ...init,
        headers,
        redirect: 'manual',
        signal: AbortSignal.any([deadline.signal, init.signal ?? given?.signal ?? []].flat()),
        dispatcher: this.dispatcher as unknown as RequestInit['dispatcher'],
      }).catch((error: Error) => Promise.reject(error.cause instanceof OutboundRefused ? error.cause : error));
      return bounded(response, maxResponseBytes);
    };
  }

  /** A TCP connection under the same rules, for SMTP. It takes no proxy. */
  async connect(host: string, port: number): Promise<Socket> {
    if (isIP(host)) await this.check(host, port);
    const socket = connect({ host, port, lookup: this.lookupFor(port) });
    try {
      await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  /** Refuses early what a call would refuse, for when a setting is saved. A name that does not resolve passes. */
  async check(host: string, port: number): Promise<void> {
    await this.resolve(host, port).catch((error: unknown) => {
      if (error instanceof OutboundRefused) throw error;
    });
  }

  checkUrl(url: string | URL): Promise<void> {
    const parsed = new URL(url);
    return this.check(hostOf(parsed), portOf(parsed));
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async resolve(host: string, port: number): Promise<LookupAddress[]> {
    const found = await lookup(host, { all: true });
    const allowed = found.filter(({ address }) => this.allows({ host, port, address }));
    if (allowed.length > 0) return allowed;
    throw new OutboundRefused(
      `${host} is a private, loopback or link-local address. To call it, add it to AGENTDRIFT_ALLOWED_HOSTS.`,
    );
  }

  /** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
  private lookupFor(port: number): LookupFunction {
    return (host, { all }, done) =>
      void this.resolve(host, port).then(
        (addresses) => (all ? done(null, addresses) : done(null, addresses[0]!.address, addresses[0]!.family)),
        (error: Error) => done(error, []),
      );
  }
}
