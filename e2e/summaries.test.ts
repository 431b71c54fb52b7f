import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, queryOnce, removeFolder, scratchFolder } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { seeded, supportRuns, untilJudged } from './support/traces.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

describeWithServers('what is read from summaries', () => {
  const folder = scratchFolder();
  let app;
  beforeAll(async () => {
    app = await deploy();
  });
  afterAll(() => removeFolder(folder));

  const segmentBy = (agent, segment_by) => app.api('PATCH', `/agents/${agent}/settings`, { segment_by });
  const erase = async (...subject) => expect((await app.cli(['erase', ...subject])).code).toBe(0);

  /** Each segment's runs and scores, which must be the same in the buckets of every width. */
  async function segments(agent) {
    const rows = await queryOnce(
      app.databaseUrl,
      `SELECT DISTINCT substr(field, 10) || '=' || value AS name, sum(summaries.runs)::integer AS runs,
         coalesce(sum((summary::json #>> '{signals,eval_score,n}')::integer), 0)::integer AS scores
       FROM summaries JOIN environments ON environments.id = environment_id JOIN agents ON agents.id = agent_id
       WHERE agents.name = $1 AND starts_with(field, 'metadata.') GROUP BY field, value, width_minutes ORDER BY 1`,
      [agent],
    );
    return rows.map(({ name, runs, scores }) => [name, runs, scores]);
  }

  it('takes a run out of the segment that it joined, whatever `segment_by` is now', async () => {
    const send = (from) => app.send(supportRuns('moved', from, 3, { metadata: { plan: 'pro', tenant: 'acme' } }));
    for (const [step, key] of [null, 'plan', 'tenant'].entries()) {
      await segmentBy('moved', key);
      await send(3 * step);
      await untilJudged(app, 'moved', 3 * step + 3);
    }
    for (const run of [0, 3]) {
      await erase('run', `moved-${run}`);
      await app.api('POST', `/runs/moved-${run + 1}/scores`, { eval_score: 0.5 });
    }
    await untilJudged(app, 'moved', 7);
    await eventually(async () =>
      expect(await segments('moved')).toEqual([
        ['plan=pro', 2, 1],
        ['tenant=acme', 3, 0],
      ]),
    );
  });

  it('keeps a missing value apart from the text "undefined"', async () => {
    await segmentBy('blank', 'tenant');
    await app.send([
      ...supportRuns('blank', 0, 2, { metadata: { tenant: 'undefined' } }),
      ...supportRuns('blank', 2, 5),
    ]);
    await untilJudged(app, 'blank', 7);
    expect(await segments('blank')).toEqual([['tenant=undefined', 2, 0]]);
  });

  it('takes a run out of `other`, though an erasure has made room for its value', async () => {
    await segmentBy('crowded', 'tenant');
    const startMs = Math.floor(Date.now() / DAY) * DAY - 12 * HOUR;
    await app.send(
      supportRuns('crowded', 0, 103, { startMs }).map((run, at) => ({ ...run, metadata: { tenant: `t${at}` } })),
    );
    await untilJudged(app, 'crowded', 103);
    const named = new Set((await segments('crowded')).map(([name]) => name));
    const tenants = Array.from({ length: 103 }, (_, at) => at);
    for (const isNamed of [true, false])
      await erase('run', `crowded-${tenants.find((at) => named.has(`tenant=t${at}`) === isNamed)}`);
    await untilJudged(app, 'crowded', 101);
    expect((await segments('crowded')).filter(([, runs]) => runs !== 1)).toEqual([['tenant=other', 2, 0]]);
  });

  it('gates conversations as it does in files, and sees past a run that ends in 2100', async () => {
    const [startMs, random] = [Date.now() - 10 * HOUR, seeded(1)];
    const version = (prompt_version, first, slowdown) =>
      Array.from({ length: 40 }, (_, at) =>
        supportRuns('chat', 10 * (first + at), 10, {
          startMs,
          everyMs: 20_000,
          slowdown: slowdown * (0.5 + random()),
          versions: { prompt_version },
          metadata: { session_id: `chat-${first + at}` },
        }),
      ).flat();
    const runs = { 1: version('1', 0, 1), same: version('same', 40, 1), slow: version('slow', 80, 4) };
    runs.slow[7].ended_at = '2100-01-01T00:00:00Z';
    await app.send(Object.values(runs).flat());
    for (const [name, some] of Object.entries(runs))
      writeFileSync(join(folder, name), some.map((run) => JSON.stringify(run)).join('\n'));
    await untilJudged(app, 'chat', 1200);

    const verdicts = [];
    for (const candidate of ['same', 'slow']) {
      const inFiles = JSON.parse(
        (await app.cli(['gate', join(folder, '1'), join(folder, candidate), '--json'])).stdout,
      );
      expect(await app.get(`/agents/chat/gate?field=prompt_version&a=1&b=${candidate}`)).toMatchObject(inFiles);
      verdicts.push(inFiles.verdict);
    }
    expect(verdicts).toEqual(['pass', 'fail']);
    expect(await app.get('/agents/chat/compare?field=prompt_version&a=1&b=slow')).toMatchObject({
      status: 'drift',
      findings: [{ summary: expect.stringMatching(/^Latency without 1 outlier rose/) }],
    });
  });
});
