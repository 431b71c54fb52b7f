import { eventually } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { runExample } from './support/examples.js';
import { expectRun } from './support/otlp.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('late scores', () => {
  let app;
  const score = (runId, body, headers?) => app.api('POST', `/runs/${encodeURIComponent(runId)}/scores`, body, headers);
  beforeAll(async () => {
    app = await deploy();
  });

  it('replaces the score of a stored run, and keeps it when the run is sent again', async () => {
    const run = { run_id: 'a/b', agent: 'single', eval_score: 1 };
    await app.send([run]);
    await expectRun(app, 'a/b', { eval_score: 1 });
    const connection = { AGENTDRIFT_ENDPOINT: app.url, AGENTDRIFT_API_KEY: app.adminKey };
    await runExample([process.execPath, 'examples/late-scores/score.mjs', 'a/b', '0.2'], connection);
    expect(await score('a/b', { score: 0 })).toMatchObject({ status: 202, body: { eval_score: 0 } });
    await app.send([run, { run_id: 'next', agent: 'single' }]);
    await untilJudged(app, 'single', 2);
    expect(await app.get('/runs/a%2Fb')).toMatchObject({ eval_score: 0, fingerprint: { eval_score: 0 } });
  });

  it('leaves a run findable by every filter, whatever characters its names have', async () => {
    const odd = '50%_\\"é\n';
    const labels = { versions: { prompt_version: odd }, metadata: { tenant: odd } };
    const run = { agent: 'filtered', status: 'error', ...labels, spans: [{ type: 'tool', name: odd }] };
    await app.send([
      { run_id: 'scored', ...run },
      { run_id: 'unscored', ...run },
      { run_id: 'plain', agent: 'filtered' },
    ]);
    await untilJudged(app, 'filtered', 3);
    await score('scored', { score: 1 });
    const query = new URLSearchParams({
      status: 'error',
      tool: odd,
      version: `prompt_version=${odd}`,
      metadata: `tenant=${odd}`,
    });
    const { runs } = await app.get(`/agents/filtered/runs?${query}`);
    expect(Object.fromEntries(runs.map(({ run_id, eval_score }) => [run_id, eval_score]))).toEqual({
      scored: 1,
      unscored: null,
    });
  });

  it('counts each score once, whether it comes before, with or after its run', async () => {
    const version = (prompt_version) => ({ versions: { prompt_version } });
    const [a, b] = [supportRuns('raced', 0, 30, version('a')), supportRuns('raced', 30, 30, version('b'))];
    const scoreAll = (runs, eval_score) => Promise.all(runs.map(({ run_id }) => score(run_id, { eval_score })));
    await scoreAll(a, 0.75);
    await Promise.all([app.send(a), ...b.map((run) => Promise.all([app.send([run]), scoreAll([run], 0.5)]))]);
    await untilJudged(app, 'raced', 60);
    await scoreAll(b.slice(15), 0);
    await eventually(async () => {
      const { signals } = await app.get('/agents/raced/compare?field=prompt_version&a=a&b=b');
      expect(signals.find(({ signal }) => signal === 'eval_score')).toMatchObject({
        baseline: 0.75,
        current: 0.25,
        baseline_runs: 30,
        current_runs: 30,
      });
    });
    await untilJudged(app, 'raced', 60);
  });

  it("needs a number and a key, and never reaches another project's run", async () => {
    await app.send([{ run_id: 'mine', agent: 'own' }]);
    await expectRun(app, 'mine', { eval_score: null });
    await app.api('POST', '/projects', { name: 'other' });
    expect((await score('mine', { eval_score: 'good' })).status).toBe(400);
    expect((await score('mine', {})).status).toBe(400);
    expect((await score('mine', { eval_score: 1 }, { authorization: undefined })).status).toBe(401);
    expect((await score('mine', { eval_score: 1 }, { 'x-agentdrift-project': 'other' })).status).toBe(202);
    expect((await app.get('/runs/mine')).eval_score).toBeNull();
  });
});
