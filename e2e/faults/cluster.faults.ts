import { setTimeout as sleep } from 'node:timers/promises';
import { SERVICE_NAMES } from '@agentdrift/contracts';
import {
  ClusterDeployment,
  queryOnce,
  Receiver,
  startLocalKafka,
  startLocalPostgres,
  startLocalRedis,
} from '@agentdrift/testbed';
import { LOOPING, succeed } from '../support/alerts.js';
import { probe } from '../support/metrics.js';
import { recordedCalls, replayedAgent, startStandInProvider } from '../support/replay.js';
import { supportRuns } from '../support/traces.js';
import { expectCaughtUp, expectEveryRunOnce, patiently } from './audit.js';
import { ALL_FAULTS, FEWER_FAULTS, INGEST_TIMEOUT_SECONDS, replicasOf } from './cluster-faults.js';
import { Load } from './load.js';

const FAULTS = process.env.FAULTS === 'short' ? FEWER_FAULTS : ALL_FAULTS;
const SESSIONS = 8;
const MAX_RESIDENT_BYTES = 1e9;

describe('a cluster with two replicas of each service, under load', () => {
  const world = { unfinished: [] as Promise<void>[] };
  const receiver = new Receiver();
  const startMs = Date.now() - 1_800_000;
  const [drifted, replays]: string[][] = [[], []];
  let app, load, provider, replayed;

  /** Each agent has a model and a tool of its own, so that its episode is nobody else's. */
  const runsOf = (name, from, count, options) =>
    supportRuns(name, from, count, { startMs, ...options }).map((run) => ({
      ...run,
      spans: run.spans.map((span) => ({ ...span, ...(span.model ? { model: name } : { name }) })),
    }));
  const sql = (text) => queryOnce(app.databaseUrl, text);
  const metric = async (daemon, name) => {
    const lines = (await (await fetch(`${daemon.internalUrl}/metrics`)).text()).split('\n');
    return Number(lines.find((line) => line.startsWith(`${name} `)).slice(name.length));
  };
  const untilAllReady = () =>
    patiently(async () => {
      for (const { service, daemon } of app.daemons)
        expect([service, await probe(daemon, 'ready')]).toEqual([service, 200]);
    });

  beforeAll(async () => {
    const start = async (name, server) => (world[name] = await server).address;
    const [postgres, redis, kafka] = await Promise.all([
      start('postgres', startLocalPostgres()),
      start('redis', startLocalRedis()),
      start('kafka', startLocalKafka()),
    ]);
    [provider] = await Promise.all([startStandInProvider(), receiver.start()]);
    world.app = app = await ClusterDeployment.start(
      { postgres, redis, kafka },
      {
        AGENTDRIFT_METRICS_PORT: '0',
        AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1',
        AGENTDRIFT_EVALUATION_SECONDS: '2',
        AGENTDRIFT_INGEST_TIMEOUT_SECONDS: String(INGEST_TIMEOUT_SECONDS),
      },
    );
    await Promise.all(SERVICE_NAMES.map((name) => app.addReplica(name)));
    world.load = load = new Load(
      app.adminKey,
      replicasOf(world, 'api-gateway').map(({ port }) => port),
    );
    await succeed(app, 'POST', '/integrations', { name: 'hook', type: 'webhook', url: receiver.url('/hook') });
    replayed = await replayedAgent(app, provider, 'replayed', { sessions: 0 });
    replayed.respond = () => sleep(1500, {});
    await load.send(recordedCalls('replayed', 0, SESSIONS));
    for (const [index] of FAULTS.entries()) await load.send(runsOf(`drifter-${index}`, 0, 200));
  });

  afterAll(async () => {
    load?.abandon();
    await app?.dispose();
    receiver.stop();
    provider?.close();
    await Promise.all([world.postgres, world.redis, world.kafka].map((server) => server?.stop()));
  });

  it('begins with baselines and recorded sessions', async () => {
    await patiently(async () => {
      expect(await sql("SELECT FROM agents WHERE name LIKE 'drifter-%' AND status = 'stable'")).toHaveLength(
        FAULTS.length,
      );
      expect(await sql('SELECT FROM replay_sessions')).toHaveLength(SESSIONS);
      expect((await app.get('/agents/replayed/runs')).runs).toHaveLength(SESSIONS);
    });
    load.start();
  });

  it.each(FAULTS)('recovers from %s', async (_name, fault: any) => {
    const agent = `drifter-${drifted.length}`;
    // A replay is under way, and an agent begins to drift, as the fault strikes.
    const calls = replayed.calls.length;
    replays.push(await replayed.start());
    await patiently(() => expect(replayed.calls.length).toBeGreaterThan(calls));
    drifted.push(agent);
    await Promise.all([load.send(runsOf(agent, 200, 60, LOOPING)), fault(world)]);
    await Promise.all([expectCaughtUp(app, load), untilAllReady(), ...world.unfinished]);
  });

  it('has stored every acknowledged run once, with summaries that equal a recount', async () => {
    await expectEveryRunOnce(app, load);
  });

  it('has alerted on each episode once, by id', async () => {
    const episodes = await patiently(async () => {
      const found =
        await sql(`SELECT episodes.id, agents.name FROM episodes JOIN environments e ON e.id = environment_id
        JOIN agents ON agents.id = agent_id WHERE agents.name LIKE 'drifter-%'`);
      expect(found.map(({ name }) => name).sort()).toEqual(drifted.toSorted((a, b) => (a < b ? -1 : 1)));
      return found;
    });
    await patiently(async () => {
      expect(await sql("SELECT FROM deliveries WHERE state = 'pending'")).toEqual([]);
      for (const { id, name } of episodes) {
        const notices = receiver
          .bodies('/hook')
          .filter(({ episode_id, cause }) => episode_id === id && cause === 'opened');
        expect([name, new Set(notices.map((notice) => notice.id)).size]).toEqual([name, 1]);
      }
    });
  });

  it('has finished every replay that was under way', async () => {
    for (const id of replays) {
      const finished = { status: 'completed', done: SESSIONS, errors: 0 };
      await patiently(async () => expect(await app.get(`/replays/${id}`)).toMatchObject(finished));
      expect((await app.get(`/replays/${id}/results`)).results).toHaveLength(SESSIONS);
    }
    const measured = await sql(`SELECT sum((summary::json #>> '{signals,quality_score,n}')::integer)::integer AS n
      FROM summaries WHERE field = '' AND width_minutes = 1440`);
    expect(measured).toEqual([{ n: replays.length * SESSIONS }]);
  });

  it('keeps its schedules', async () => {
    const since = Date.now() / 1000;
    replayed.respond = () => ({});
    await replayed.save({ schedule_seconds: 300 });
    await sql('UPDATE replay_settings SET next_run_at = now()');
    await patiently(async () => {
      const doneAt = (daemon) => metric(daemon, 'agentdrift_task_done_timestamp_seconds{task="evaluation"}');
      expect(Math.max(...(await Promise.all(replicasOf(world, 'detector').map(doneAt))))).toBeGreaterThan(since);
      expect(await sql("SELECT FROM replays WHERE status = 'completed'")).toHaveLength(replays.length + 1);
    });
  });

  it('has kept its memory bounded, and drains when told to stop', async () => {
    for (const { daemon } of app.daemons)
      expect(await metric(daemon, 'process_resident_memory_bytes')).toBeLessThan(MAX_RESIDENT_BYTES);
    await app.halt('SIGTERM');
    expect(app.daemons.filter(({ daemon }) => daemon.exitCode !== 0).map(({ service }) => service)).toEqual([]);
  });
});
