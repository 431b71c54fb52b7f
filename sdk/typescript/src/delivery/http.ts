import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { gzip } from 'node:zlib';
import { messageOf } from '../warn.js';
import { type EncodedTrace, type Exporter, type Refusal, RetryLater } from './exporter.js';

const TIMEOUT_MS = 10_000;
const LONGEST_RETRY_AFTER_MS = 300_000;
const COMMA = 0x2c;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

type Headers = Record<string, string>;

interface Reply {
  status: number;
  retryAfter: string | undefined;
  body: string;
}

/** Writes each trace straight into the buffer. Joining the strings first would add a tenth to the cost of a span. */
function toBody(traces: readonly EncodedTrace[]): Buffer {
  const body = Buffer.allocUnsafe(traces.reduce((total, { bytes }) => total + bytes + 1, '{"traces":[}'.length));
  let at = body.write('{"traces":[');
  for (const { json } of traces) {
    at += body.write(json, at);
    body[at++] = COMMA;
  }
  body.write(']}', at - 1);
  return body;
}

function post(url: URL, headers: Headers, body: Buffer): Promise<Reply> {
  return new Promise((resolve, reject) => {
    const send = url.protocol === 'https:' ? httpsRequest : httpRequest;
    const request = send(url, { method: 'POST', headers, timeout: TIMEOUT_MS }, (response) => {
      let text = '';
      response.setEncoding('utf8').on('error', reject);
      response.on('data', (chunk: string) => (text += chunk));
      response.on('end', () =>
        resolve({ status: response.statusCode!, retryAfter: response.headers['retry-after'], body: text }),
      );
    });
    request.on('socket', (socket) => socket.unref());
    request.on('timeout', () => request.destroy(new Error('no answer in time')));
    request.on('error', (error) => reject(new Error(`${url.origin}: ${messageOf(error)}`)));
    request.end(body);
  });
}

const POST_IN_WORKER = `(async () => {
  const { url, headers, body, status } = (await import('node:worker_threads')).workerData;
  const { request } = await import(url.startsWith('https:') ? 'node:https' : 'node:http');
  const report = (code) => { Atomics.store(status, 0, code); Atomics.notify(status, 0); };
  request(url, { method: 'POST', headers }, (reply) => report(reply.statusCode)).on('error', () => report(-1)).end(body);
})()`;

/** Node has no blocking HTTP client, so another thread makes the request while this one waits. */
function postSync(url: URL, headers: Headers, body: Buffer, timeoutMs: number): number {
  const status = new Int32Array(new SharedArrayBuffer(4));
  const workerData = { url: url.href, headers, body, status };
  new Worker(POST_IN_WORKER, { eval: true, execArgv: [], workerData }).unref();
  Atomics.wait(status, 0, 0, timeoutMs);
  return status[0]!;
}

function retryAfterMs(header = ''): number {
  const wait = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return wait > 0 ? Math.min(wait, LONGEST_RETRY_AFTER_MS) : 0;
}

function parseAnswer(body: string): { accepted?: number; rejected?: { reason?: string }[]; detail?: string } {
  try {
    return Object(JSON.parse(body));
  } catch {
    return {};
  }
}

function tracesUrl(endpoint: string): URL | undefined {
  const address = `${endpoint.trim().replace(/\/+(api\/v1(\/traces)?\/*)?$/, '')}/api/v1/traces`;
  return /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
}

export function httpExporter(endpoint: string, apiKey: string | undefined): Exporter {
  const url = tracesUrl(endpoint);
  if (!url) return { export: ({ length }) => ({ count: length, reason: 'the endpoint is not an http(s):// URL' }) };
  const headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };

  const send = async (body: Buffer): Promise<Reply> =>
    LOOPBACK.test(url.hostname)
      ? post(url, headers, body)
      : post(url, { ...headers, 'content-encoding': 'gzip' }, await promisify(gzip)(body, { level: 1 }));

  const deliver = async (traces: readonly EncodedTrace[]): Promise<Refusal> => {
    const { status, retryAfter, body } = await send(toBody(traces));
    const problem = `${url.origin} answered ${status}`;
    if (status === 408 || status === 429 || status >= 500) throw new RetryLater(problem, retryAfterMs(retryAfter));
    if (status === 413 && traces.length > 1) {
      const first = await deliver(traces.slice(0, traces.length >> 1));
      const second = await deliver(traces.slice(traces.length >> 1));
      return { count: first.count + second.count, reason: (first.count > 0 ? first : second).reason };
    }
    const { rejected, detail } = parseAnswer(body);
    const reason = rejected?.[0]?.reason ?? (detail ? `${problem}: ${detail}` : problem);
    return { count: status < 300 ? (rejected?.length ?? 0) : traces.length, reason };
  };

  return {
    export: deliver,
    exportSync: (traces, timeoutMs) => postSync(url, headers, toBody(traces), timeoutMs) === 202,
  };
}
