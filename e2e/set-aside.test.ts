import { eventually, queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { agentTrace, expectRun, exportOf } from './support/otlp.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('a run that cannot be stored while the servers are healthy', () => {
  let app;
  const sql = (text) => queryOnce(app.databaseUrl, text);
  const refuse = (runId) => sql(`ALTER TABLE runs ADD CONSTRAINT refused CHECK (run_id <> '${runId}')`);
  const mend = () => sql('ALTER TABLE runs DROP CONSTRAINT refused');
  const letters = async () => (await app.get('/dead-letters')).dead_letters;
  const resendAll = async () => (await app.cli(['dead-letters', 'resend', '--all'])).code;

  beforeAll(async () => {
    app = await deploy();
  });

  it('is set aside alone, and counts once it is sent again', async () => {
    await refuse('support-40');
    await app.send(supportRuns('support', 0, 100));
    await untilJudged(app, 'support', 99);
    const [letter, ...others] = await letters();
    expect([letter.reason, others]).toEqual([expect.stringContaining('failed 3 times'), []]);
    expect((await app.cli(['dead-letters', 'show', letter.id])).stdout).toContain('"run_id":"support-40"');
    expect((await app.get('/agents/support/paging')).reasons.map(({ code }) => code)).toContain('dead_letters');

    await mend();
    expect(await resendAll()).toBe(0);
    await untilJudged(app, 'support', 100);
    expect(await letters()).toEqual([]);
  });

  it('costs no other trace of its OTLP export', async () => {
    const [refused, sound] = [agentTrace('exported'), agentTrace('exported')];
    await refuse(refused.id);
    const headers = { authorization: `Bearer ${app.adminKey}`, 'content-type': 'application/json' };
    const body = JSON.stringify(exportOf([...refused.spans, ...sound.spans]));
    expect((await fetch(`${app.url}/v1/traces`, { method: 'POST', headers, body })).status).toBe(200);
    await expectRun(app, sound.id, { agent: 'exported' });
    await eventually(async () => expect(await letters()).not.toEqual([]));

    await mend();
    expect(await resendAll()).toBe(0);
    await expectRun(app, refused.id, { fingerprint: { input_tokens: 300 } });
  });
});
