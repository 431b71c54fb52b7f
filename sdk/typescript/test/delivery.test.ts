import dns from 'node:dns';
import { setTimeout as sleep } from 'node:timers/promises';
import { configure, flush, run, shutdown, stats } from '@agentdrift/sdk';
import { receiver, reset } from './receiver.js';

let server, warn, before;

async function start(script, options) {
  server = await receiver(script);
  reset();
  configure({ endpoint: server.url, ...options });
  before = stats();
  warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
}

afterEach(async () => {
  await shutdown(0);
  await server.close();
  warn.mockRestore();
});

const record = (count, output) =>
  Array.from({ length: count }, (_, i) => run({ agent: 'a', runId: `r${i}` }, () => output));
const counted = (name) => stats()[name] - before[name];

test('runs go in the background, in batches and in order, with the key', async () => {
  await start([], { apiKey: 'key\n' });
  record(501);
  while (server.traces.length < 501) await sleep(20);
  expect(server.requests).toMatchObject(
    [500, 1].map((runs) => ({ runs, url: '/api/v1/traces', headers: { authorization: 'Bearer key' } })),
  );
  expect(server.traces.at(-1).run_id).toBe('r500');
});

test('a server on another host gets gzip', async () => {
  await start([]);
  const loopback = [{ address: '127.0.0.1', family: 4 }];
  const lookup = jest.spyOn(dns, 'lookup').mockImplementation((_host, _options, found) => found(null, loopback));
  configure({ endpoint: `${server.url.replace('127.0.0.1', 'drift.test')}/` });
  record(1, 'é🌧');
  await flush().finally(() => lookup.mockRestore());
  expect(server).toMatchObject({ requests: [{ headers: { 'content-encoding': 'gzip' } }], traces: [{ output: 'é🌧' }] });
});

test('an outage loses nothing, warns once, and obeys Retry-After', async () => {
  await start([{ status: 503 }, { status: 429, headers: { 'retry-after': '1' } }]);
  record(3);
  expect(await flush()).toBe(true);
  expect(server.traces).toHaveLength(3);
  expect(server.requests[2].at - server.requests[1].at).toBeGreaterThanOrEqual(1000);
  expect(warn).toHaveBeenCalledTimes(1);
});

test('a flush gives up in time on a server that hangs, and the runs stay queued', async () => {
  await start([{ status: 'hang' }]);
  record(2);
  expect([await flush(100), stats().queued]).toEqual([false, 2]);
});

test('a full queue drops new runs, and counts them', async () => {
  await start([], { maxQueueBytes: 12_000 });
  record(20, 'x'.repeat(1000));
  expect(await flush()).toBe(false);
  expect([counted('sent'), counted('dropped'), server.traces.length]).toEqual([10, 10, 10]);
  expect(warn).toHaveBeenCalledTimes(1);
});

test('refusals are counted, explained once and not retried', async () => {
  const reply = { accepted: 2, rejected: [{ index: 1, reason: 'agent: is empty' }] };
  await start([{ reply }, { status: 401 }]);
  record(3);
  expect(await flush()).toBe(false);
  record(2);
  expect(await flush()).toBe(false);
  expect([counted('sent'), counted('rejected'), server.requests.length]).toEqual([2, 3, 2]);
  expect(warn.mock.calls).toContainEqual([expect.stringContaining('agent: is empty')]);
});

test('a batch that is too large is halved', async () => {
  await start([{ status: 413 }]);
  record(4);
  expect(await flush()).toBe(true);
  expect(server.requests.map(({ runs }) => runs)).toEqual([4, 2, 2]);
});

test('an exporter that throws is tried again, and then closed', async () => {
  const exporter = { export: jest.fn().mockImplementationOnce(() => JSON.parse('')), shutdown: jest.fn() };
  await start([], { exporter });
  record(1);
  expect(await shutdown()).toBe(true);
  expect([exporter.export.mock.calls.length, exporter.shutdown.mock.calls.length]).toEqual([2, 1]);
});

test('a bad endpoint does not break the agent', async () => {
  await start([], { endpoint: 'not a url' });
  expect(record(1, 'answer')).toEqual(['answer']);
  expect([await flush(), counted('rejected')]).toEqual([false, 1]);
});
