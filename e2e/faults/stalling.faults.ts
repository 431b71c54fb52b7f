import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ClusterDeployment,
  eventually,
  queryOnce,
  startLocalKafka,
  startLocalPostgres,
  startLocalRedis,
} from '@agentdrift/testbed';
import { Kafka, logLevel } from 'kafkajs';
import pg from 'pg';
import { supportRuns } from '../support/traces.js';
import { patiently } from './audit.js';

const TIMEOUT_SECONDS = 1;
/** Longer than all the attempts that a stalling message is given. */
const OUTAGE_MS = 5 * 2 * TIMEOUT_SECONDS * 1000 + 2000;
const RUNS = 20;
const IN_FULL = process.env.FAULTS !== 'short';

describe('a cluster whose fingerprinter has trouble with one run', () => {
  const servers = {};
  let app, fingerprinter, producer;

  const storedRuns = async (agent) =>
    (
      await queryOnce(
        app.databaseUrl,
        'SELECT FROM runs JOIN environments e ON e.id = environment_id JOIN agents a ON a.id = agent_id WHERE a.name = $1',
        [agent],
      )
    ).length;
  const letters = async () => (await app.get('/dead-letters')).dead_letters;
  /** As an orchestrator would, this starts the fingerprinter again whenever it has died. */
  const expectStored = (agent, runs) =>
    patiently(async () => {
      if (!fingerprinter.pid) await fingerprinter.start();
      expect(await storedRuns(agent)).toBe(runs);
    });
  const amongOthers = (trouble) =>
    supportRuns(trouble, 0, RUNS).map((run, at) => (at === RUNS / 2 ? { ...run, run_id: trouble } : run));
  const produce = (traces) =>
    producer.send({ topic: app.topic('traces.raw'), messages: traces.map((run) => ({ value: JSON.stringify(run) })) });
  async function restartFingerprinter(nodeOptions) {
    await fingerprinter.stop();
    fingerprinter.env.NODE_OPTIONS = nodeOptions;
    await fingerprinter.start();
  }

  beforeAll(async () => {
    const start = async (name, server) => (servers[name] = await server).address;
    const [postgres, redis, kafka] = await Promise.all([
      start('postgres', startLocalPostgres()),
      start('redis', startLocalRedis()),
      start('kafka', startLocalKafka()),
    ]);
    app = await ClusterDeployment.start({ postgres, redis, kafka });
    fingerprinter = app.daemons.find(({ service }) => service === 'fingerprinter').daemon;
    fingerprinter.env.AGENTDRIFT_INGEST_TIMEOUT_SECONDS = String(TIMEOUT_SECONDS);
    await restartFingerprinter(`--import=${resolve('e2e/faults/troubled-runs.js')}`);
    producer = new Kafka({ brokers: [kafka], logLevel: logLevel.NOTHING }).producer({
      createPartitioner: () => () => 0,
    });
    await producer.connect();
  });

  afterAll(async () => {
    await producer?.disconnect();
    await app?.dispose();
    await Promise.all(Object.values(servers).map((server) => server.stop()));
  });

  it('sets nothing aside while a table is locked', async () => {
    const client = new pg.Client(app.databaseUrl);
    await client.connect();
    await client.query('BEGIN; LOCK TABLE trace_blocks');
    await app.send(supportRuns('locked-out', 0, 1));
    await sleep(OUTAGE_MS);
    await client.end();
    await expectStored('locked-out', 1);
    expect(await letters()).toEqual([]);
  });

  if (IN_FULL)
    it('sets nothing aside while Postgres hangs', async () => {
      await servers.postgres.freeze();
      await produce(supportRuns('frozen-out', 0, 1));
      await sleep(OUTAGE_MS).finally(() => servers.postgres.thaw());
      await expectStored('frozen-out', 1);
      expect(await letters()).toEqual([]);
    });

  if (IN_FULL)
    it("gets past a run that outlasts the consumer's session, and counts it", async () => {
      await app.send(amongOthers('blocks'));
      await eventually(() => expect(fingerprinter.output).toContain('finished too late to commit'));
      // These go round all the partitions.
      for (let run = 0; run < 6; run++) await app.send(supportRuns('behind', run, 1));
      await expectStored('behind', 6);
      expect([await storedRuns('blocks'), await letters()]).toEqual([RUNS, []]);
    });

  it("sets aside a producer's message that fails, and stores the rest of its batch", async () => {
    await produce(amongOthers('fails'));
    await expectStored('fails', RUNS - 1);
    expect(await letters()).toMatchObject([{ reason: expect.stringContaining('failed 3 times') }]);
  });

  it('sets aside a run that hangs, and stores the rest of its request', async () => {
    await app.send(amongOthers('hangs'));
    await expectStored('hangs', RUNS - 1);
    expect((await letters())[0]).toMatchObject({
      origin: expect.stringMatching(/traces\.raw\/\d\/\d+#10$/),
      reason: expect.stringContaining('stalled'),
    });
  });

  if (IN_FULL)
    it('sets aside a run that kills the process, and stores the rest of its request', async () => {
      await app.send(amongOthers('crashes'));
      await expectStored('crashes', RUNS - 1);
      expect((await letters())[0].reason).toContain('stopped its consumer');
    });

  it('has lost none of them, once the bug is mended and they are sent again', async () => {
    const troubles = IN_FULL ? ['fails', 'hangs', 'crashes'] : ['fails', 'hangs'];
    expect(await letters()).toHaveLength(troubles.length);
    await restartFingerprinter('');
    expect(await app.cli(['dead-letters', 'resend', '--all'])).toMatchObject({ code: 0 });
    for (const trouble of troubles) await expectStored(trouble, RUNS);
    expect(await letters()).toEqual([]);
  });
});
