import { VERDICTS } from '@agentdrift/contracts';
import { startLocalPostgres } from '@agentdrift/testbed';
import { startFeature } from '@agentdrift/testbed/feature';
import { Module } from '@nestjs/common';
import { ConsumerAttemptRepository } from '../src/bus/consumer-attempt.repository.js';
import {
  Config,
  Database,
  deleteInBatches,
  LeaseColumn,
  OutboxRepository,
  ROWS_PER_DELETE,
  startPlatform,
} from '../src/index.js';

@Module({})
class EmptyModule {}

it('does not start a service whose topic or job has no handler', async () => {
  const postgres = await startLocalPostgres();
  const config = Config.local({
    DATABASE_URL: postgres.address,
    AGENTDRIFT_ADMIN_KEY: 'a'.repeat(32),
    AGENTDRIFT_ENCRYPTION_KEYS: 'k'.repeat(32),
    AGENTDRIFT_PORT: '0',
  });
  const starting = startPlatform(config, 'test', [{ name: 'alerter', module: EmptyModule }]);
  await expect(starting.finally(() => postgres.stop())).rejects.toThrow(
    'no handler for the topic drift.verdicts, the job alert-sweep',
  );
});

describe('the platform', () => {
  let platform, database;
  beforeAll(async () => {
    platform = await startFeature([EmptyModule]);
    database = platform.get(Database);
  });
  afterAll(() => platform.stop());

  it('keeps committed outbox entries, in order, until they are published', async () => {
    const outbox = platform.get(OutboxRepository);
    const add = (tx, sequence) => outbox.add(tx, VERDICTS, 1, { sequence });
    for (const sequence of [1, 2]) await database.transaction((tx) => add(tx, sequence));
    const rollBack = () => Promise.reject(new Error('failed'));
    await expect(database.transaction((tx) => add(tx, 3).then(rollBack))).rejects.toThrow('failed');
    await expect(outbox.drain(VERDICTS, rollBack)).rejects.toThrow('failed');
    const published = [];
    const drain = () => outbox.drain(VERDICTS, async (entries) => void published.push(...entries));
    expect([await drain(), await drain()]).toEqual([true, false]);
    expect(published.map(({ item }) => item)).toEqual([{ sequence: 1 }, { sequence: 2 }]);
  });

  it("remembers attempts at a consumer's latest batch only", async () => {
    const attempts = platform.get(ConsumerAttemptRepository);
    const [earlier, later] = ['7@1000', '9@2000'].map((firstMessage) => ({ consumer: 'group/0', firstMessage }));
    await attempts.save(earlier, { done: 1, tries: 1 });
    await attempts.save(later, { done: 5, tries: 2 });
    await attempts.forget(earlier);
    expect(await attempts.read(earlier)).toEqual({ done: 0, tries: 0 });
    expect(await attempts.read(later)).toEqual({ done: 5, tries: 2 });
    await attempts.forget(later);
    expect(await attempts.read(later)).toEqual({ done: 0, tries: 0 });
  });

  it('gives a lease to one worker, and to another once it has run out', async () => {
    const lease = new LeaseColumn('until', 30);
    await database.query('CREATE TABLE tasks AS SELECT NULL::timestamptz AS until');
    const claim = async () => (await database.query(`UPDATE tasks SET ${lease.take} WHERE ${lease.isFree}`))[1];
    expect(await Promise.all([claim(), claim()])).toEqual(expect.arrayContaining([0, 1]));
    await database.query(`UPDATE tasks SET until = until - interval '31 seconds'`);
    expect(await claim()).toBe(1);
  });

  it('deletes more rows than fit in a batch', async () => {
    await database.query(`CREATE TABLE numbers AS SELECT generate_series(1, ${2 * ROWS_PER_DELETE + 5}) AS n`);
    await deleteInBatches(database, 'numbers', 'n > $1', [1]);
    expect(await database.query('SELECT n FROM numbers')).toEqual([{ n: 1 }]);
  });
});
