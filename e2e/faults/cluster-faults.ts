import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { SERVICE_NAMES } from '@agentdrift/contracts';
import { queryOnce } from '@agentdrift/testbed';
import { Redis } from 'ioredis';
import { CompressionTypes, Kafka, logLevel } from 'kafkajs';
import { probe } from '../support/metrics.js';
import { expectCaughtUp, patiently } from './audit.js';

export const INGEST_TIMEOUT_SECONDS = 3;
const GROUP_TIMEOUT_MS = 10_000;
const OUTAGE_MS = 3000;
const FLOOD = { senders: 48, bytes: 800e6, mostResidentBytes: 700e6 };
/** The two waits that a request can meet, one second for each MiB, and room for a busy machine. */
const SLOWEST_REFUSAL_MS = (2 * INGEST_TIMEOUT_SECONDS + 2 + 20) * 1000;

export const replicasOf = ({ app }, name) =>
  app.daemons.filter(({ service }) => service === name).map(({ daemon }) => daemon);

/** Only the first ingest is behind the gateways, so traffic cannot go on without it. */
const killOne = (names) => async (world) => {
  await Promise.all(names.map((name) => replicasOf(world, name)[0].stop('SIGKILL')));
  await (names.includes('ingest') ? sleep(OUTAGE_MS) : expectCaughtUp(world.app, world.load));
  await world.app.start();
};

async function addAndRemoveConsumers({ app, load }) {
  const added = await Promise.all(['fingerprinter', 'detector', 'alerter'].map((name) => app.addReplica(name)));
  await expectCaughtUp(app, load);
  await Promise.all(added.map((daemon) => app.removeReplica(daemon)));
  expect(added.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
}

async function freezeConsumers(world) {
  const frozen = ['fingerprinter', 'detector', 'alerter', 'replay'].map((name) => replicasOf(world, name)[1]);
  for (const daemon of frozen) daemon.freeze();
  try {
    await Promise.all([sleep(GROUP_TIMEOUT_MS + 2000), expectCaughtUp(world.app, world.load)]);
  } finally {
    for (const daemon of frozen) daemon.thaw();
  }
}

const expectUnready = (world) =>
  patiently(async () => {
    const [ingest] = replicasOf(world, 'ingest');
    expect([await probe(ingest, 'live'), await probe(ingest, 'ready')]).toEqual([200, 503]);
  });

async function whileAway(server, work) {
  await server.interrupt();
  await work().finally(() => server.resume());
}

const restartKafka = (world) => whileAway(world.kafka, () => Promise.all([sleep(OUTAGE_MS), expectUnready(world)]));

async function onRedis({ redis }, command) {
  const client = new Redis(redis.address);
  await client[command]().finally(() => client.disconnect());
}

/** It comes back with an older state than it had. */
async function restartRedis(world) {
  await onRedis(world, 'save');
  await sleep(OUTAGE_MS);
  await whileAway(world.redis, () => expectCaughtUp(world.app, world.load));
}

const wipeRedis = (world) => onRedis(world, 'flushall');

/** Postgres answers a killed backend by dropping every connection and replaying its log. */
async function crashPostgres({ app }) {
  const [{ pid }] = await queryOnce(
    app.databaseUrl,
    "SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'",
  );
  process.kill(pid, 'SIGKILL');
  await sleep(OUTAGE_MS);
}

async function residentBytes(daemon) {
  const text = await (await fetch(`${daemon.internalUrl}/metrics`)).text();
  return Number(/^process_resident_memory_bytes (\d+)/m.exec(text)[1]);
}

/** Offers an ingest more than it may hold, none of which it can store. */
async function flood(world) {
  const { load } = world;
  const ingest = replicasOf(world, 'ingest')[1];
  const traces = Array.from({ length: 64 }, (_, i) => ({
    run_id: `flood-${i}`,
    agent: 'flood',
    input: 'x'.repeat(31_000),
  }));
  const body = Buffer.from(JSON.stringify({ traces }));
  const statuses = new Set();
  let [offered, slowestMs] = [0, 0];
  await expectUnready(world);
  const sender = async () => {
    while ((offered += body.length) < FLOOD.bytes) {
      const began = Date.now();
      statuses.add(await load.post('/api/v1/traces', body, ingest.port));
      slowestMs = Math.max(slowestMs, Date.now() - began);
    }
  };
  await sleep(OUTAGE_MS);
  await Promise.all(Array.from({ length: FLOOD.senders }, sender));
  expect(statuses).toContain(503);
  expect(statuses).not.toContain(202);
  expect(slowestMs).toBeLessThan(SLOWEST_REFUSAL_MS);
  expect(await residentBytes(ingest)).toBeLessThan(FLOOD.mostResidentBytes);
  world.unfinished.push(load.send(traces));
}

const floodWhileFrozen = (name) => async (world) => {
  await world[name].freeze();
  await flood(world).finally(() => world[name].thaw());
};

const floodWithoutPostgres = (world) => whileAway(world.postgres, () => flood(world));

async function injectBadMessages({ app, kafka }) {
  const client = new Kafka({ brokers: [kafka.address], logLevel: logLevel.NOTHING });
  const producer = client.producer({ createPartitioner: () => () => 0 });
  const envelope = { 'agentdrift-envelope': '1', 'agentdrift-project-id': '1' };
  const messages = [
    { value: '{"run_id": "cut off' },
    { value: null },
    { value: 'null', headers: envelope },
    { value: '{}', headers: envelope },
    { value: randomBytes(900_000), headers: envelope },
    { value: `"${'x'.repeat(40_000_000)}"` },
  ];
  await producer.connect();
  for (const topic of ['traces.raw', 'traces.otlp', 'fingerprints', 'drift.verdicts']) {
    for (const message of messages)
      await producer.send({ topic: app.topic(topic), compression: CompressionTypes.GZIP, messages: [message] });
  }
  await producer.disconnect();
  // The two topics that only services write to keep just the messages that claim to be a service's.
  const kept = 2 * messages.length + 2 * messages.filter(({ headers }) => headers).length;
  await patiently(async () => expect(await queryOnce(app.databaseUrl, 'SELECT FROM dead_letters')).toHaveLength(kept));
}

const together =
  (...faults) =>
  (world) =>
    Promise.all(faults.map((fault) => fault(world)));

export const ALL_FAULTS = [
  ...SERVICE_NAMES.map((name) => [`kill -9 of a replica of ${name}`, killOne([name])]),
  ['consumers added and removed', addAndRemoveConsumers],
  ['consumers frozen past their group timeout', freezeConsumers],
  ['a restart of Kafka', restartKafka],
  ['a restart of Redis', restartRedis],
  ['a wiped Redis', wipeRedis],
  ['a crash of Postgres', crashPostgres],
  ['malformed and oversized messages', injectBadMessages],
  ['a flood while Postgres is down', floodWithoutPostgres],
  ['a flood while Postgres hangs', floodWhileFrozen('postgres')],
  ['a flood while Kafka hangs', floodWhileFrozen('kafka')],
];

export const FEWER_FAULTS = [
  ['kill -9 of a replica of every service, and bad messages', together(killOne(SERVICE_NAMES), injectBadMessages)],
  [
    'a flood while Postgres and Kafka restart, and a wiped Redis',
    together(floodWithoutPostgres, restartKafka, wipeRedis),
  ],
];
