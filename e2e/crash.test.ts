import { eventually } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('kill -9 of every process while traces arrive', () => {
  const BATCH = 100;

  it('loses no acknowledged run, and counts none twice', async () => {
    const app = await deploy();
    const startMs = Date.now() - 3_000_000;
    const batch = (number) => supportRuns('survivor', number * BATCH, BATCH, { startMs, everyMs: 10 });
    const acknowledged = [];
    let sent = 0;
    const sendUntilFailure = async () => {
      for (;;) {
        const number = sent++;
        await app.send(batch(number));
        acknowledged.push(number);
      }
    };
    const senders = Promise.allSettled([sendUntilFailure(), sendUntilFailure(), sendUntilFailure()]);
    await eventually(() => expect(acknowledged.length).toBeGreaterThan(20));
    await app.halt('SIGKILL');
    await senders;
    await app.start();

    await eventually(async () => {
      const stored = new Set();
      for (let cursor = ''; cursor !== null;) {
        const page = await app.get(`/agents/survivor/runs?limit=1000${cursor && `&cursor=${cursor}`}`);
        for (const { run_id } of page.runs) stored.add(run_id);
        cursor = page.next_cursor;
      }
      expect(acknowledged.flatMap(batch).filter(({ run_id }) => !stored.has(run_id))).toEqual([]);
    });
    expect((await app.get(`/runs/${batch(acknowledged.at(-1))[0].run_id}`)).spans).not.toHaveLength(0);

    for (let number = 0; number < sent; number++) await app.send(batch(number));
    await untilJudged(app, 'survivor', sent * BATCH);
    const { versions } = await app.get('/agents/survivor/versions');
    expect(versions.map(({ runs }) => runs)).toEqual([sent * BATCH, sent * BATCH, sent * BATCH]);
  });
});
