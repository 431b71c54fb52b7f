import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { configure, flush, shutdown } from '@agentdrift/sdk';
import { decodeTrace, TraceError } from '@agentdrift/traces';

/** A server on loopback. `answer` gets each request with its parsed body. */
export async function listen(answer) {
  const handle = async (request, response) => {
    const bytes = Buffer.concat(await request.toArray());
    const text = (request.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
    answer(JSON.parse(text), response, request);
  };
  const server = createServer((request, response) => void handle(request, response));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

/** Stands in for ingest. `script` holds the replies to give before it starts to accept. */
export async function receiver(script = []) {
  const traces = [];
  const requests = [];
  const server = await listen((body, response, request) => {
    requests.push({ url: request.url, headers: request.headers, runs: body.traces.length, at: performance.now() });
    const { status = 202, headers, reply = { accepted: body.traces.length, rejected: [] } } = script.shift() ?? {};
    if (status === 202) traces.push(...body.traces);
    if (status !== 'hang') response.writeHead(status, headers).end(JSON.stringify(reply));
  });
  return { ...server, traces, requests };
}

const OPTIONS = `endpoint apiKey enabled agent versions captureIo maxIoChars mask replaySampleRate policy
  approvalHandler exporter maxQueueBytes clock`.split(/\s+/);

export const reset = () => configure(Object.fromEntries(OPTIONS.map((name) => [name, undefined])));

/** Gives each test a fresh SDK, and a function that flushes and returns its traces, each one checked as the server would. */
export function recording() {
  let texts;
  beforeEach(() => {
    texts = [];
    reset();
    configure({
      replaySampleRate: 0,
      exporter: { export: (batch) => void texts.push(...batch.map(({ json }) => json)) },
    });
  });
  afterEach(() => shutdown());
  return async () => {
    await flush();
    for (const text of texts) expect(decodeTrace(JSON.parse(text))).not.toBeInstanceOf(TraceError);
    return texts.map((text) => JSON.parse(text));
  };
}

export function withoutTimes({ started_at: _start, ended_at: _end, ...rest }) {
  return rest.spans ? { ...rest, spans: rest.spans.map(withoutTimes) } : rest;
}

export const readCases = (name) => JSON.parse(readFileSync(`sdk/cases/${name}.json`, 'utf8'));
