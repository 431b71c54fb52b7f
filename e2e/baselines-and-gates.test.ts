import { dimensionsSchema, gateResultSchema, seriesSchema, settingsViewSchema } from '@agentdrift/contracts';
import { queryOnce } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

const MINUTE = 60_000;
const STEP = 5 * MINUTE;
const HOUR = 60 * MINUTE;

describeWithServers('settings, pinned baselines and gates', () => {
  let app;
  beforeAll(async () => {
    app = await deploy();
  });
  const save = (agent, patch) => app.api('PATCH', `/agents/${agent}/settings`, patch);
  const latencyOf = async (agent) =>
    dimensionsSchema
      .parse(await app.get(`/agents/${agent}/dimensions`))
      .dimensions.find(({ signal }) => signal === 'latency_ms');

  /** An agent pinned on 200 runs of three hours ago, with 200 runs since that are slower by the given factor. */
  async function pinnedThenSlowed(agent, slowdown, settings = {}) {
    await save(agent, settings);
    await app.send(supportRuns(agent, 0, 200, { startMs: Date.now() - 3 * HOUR }));
    await untilJudged(app, agent, 200);
    expect((await app.api('POST', `/agents/${agent}/baseline`)).body.pins).toMatchObject([
      { environment: 'production', runs: 200 },
    ]);
    // On the edge of a chart's step, so that the last step always holds the same runs.
    const startMs = Math.floor(Date.now() / STEP) * STEP - 20 * MINUTE;
    await app.send(supportRuns(agent, 200, 200, { startMs, slowdown }));
    return untilJudged(app, agent, 400);
  }

  it('keeps settings as typed, puts a default back for null, and names a wrong one', async () => {
    expect(
      settingsViewSchema.parse((await save('set-up', { warn_threshold: 0.8, sample_rate: 0.5 })).body),
    ).toMatchObject({
      monitor: true,
      warn_threshold: 0.8,
      drift_threshold: 0.5,
      block_saves_on_regression: false,
      config: null,
    });
    expect((await save('set-up', { sample_rate: null })).body).toMatchObject({ warn_threshold: 0.8, sample_rate: 1 });
    expect((await save('set-up', { sample_rate: 2 })).body).toMatchObject({
      status: 400,
      errors: [{ field: 'sample_rate' }],
    });
    expect((await save('set-up', { monitr: false })).body.detail).toContain('monitr');
  });

  it("keeps a config's history, encrypted", async () => {
    for (const prompt of ['first secret prompt', 'second secret prompt', 'second secret prompt'])
      await save('configured', { config: { prompt } });
    const { configs } = await app.get('/agents/configured/configs');
    expect(configs.map(({ revision, config }) => [revision, config.prompt])).toEqual([
      [2, 'second secret prompt'],
      [1, 'first secret prompt'],
    ]);
    const stored = await queryOnce(
      app.databaseUrl,
      "SELECT encode(body, 'escape') FROM agent_configs UNION ALL SELECT settings::text FROM agents",
    );
    expect(JSON.stringify(stored)).not.toContain('secret');
  });

  it('applies a YAML file, and saves nothing from one that has an error', async () => {
    const broken = await app.cli(
      ['apply', '-'],
      'agents:\n  from-git:\n    monitor: true\n  other:\n    sample_rate: lots\n',
    );
    expect(broken).toMatchObject({ code: 1, stderr: expect.stringContaining('line 5: agents.other.sample_rate') });
    expect((await app.api('GET', '/agents/from-git/settings')).status).toBe(404);
    expect(
      (await app.cli(['apply', '-'], 'agents:\n  from-git:\n    sensitivity: low\n    config: {model: a}\n')).code,
    ).toBe(0);
    expect(await app.get('/agents/from-git/settings')).toMatchObject({ sensitivity: 'low', config: { model: 'a' } });
  });

  it('judges the same sample of runs however they are sent, and stores them all', async () => {
    await save('sampled', { sample_rate: 0.25 });
    const runs = supportRuns('sampled', 0, 400);
    await app.send(runs);
    await app.send(runs.toReversed());
    await untilJudged(app, 'sampled', 400);
    const counted = (await app.get('/agents/sampled/runs?limit=400')).runs.filter((run) => run.counted).length;
    expect(Math.abs(counted - 100)).toBeLessThan(30);
    expect((await app.get('/agents/sampled/versions')).versions[0].runs).toBe(counted);
  });

  it('refuses to pin a range with no runs', async () => {
    const { body } = await app.api('POST', '/agents/sampled/baseline', { from: '2020-01-01', to: '2020-01-02' });
    expect(body).toMatchObject({ status: 400, detail: expect.stringContaining('no runs from 2020-01-01') });
    expect(await latencyOf('sampled')).toMatchObject({ status: 'unknown', reason: 'No baseline is pinned' });
  });

  it('lets the thresholds decide: 30% slower is warn, until the drift threshold is lowered', async () => {
    expect((await pinnedThenSlowed('bit-slower', 1.3)).status).toBe('warn');
    expect(await latencyOf('bit-slower')).toMatchObject({ status: 'warn', change: expect.closeTo(0.3, 1) });
    await save('bit-slower', { drift_threshold: 0.1 });
    expect((await latencyOf('bit-slower')).status).toBe('drift');
  });

  it('opens an episode at the drift threshold, charts it, and ends it when monitoring goes off', async () => {
    expect((await pinnedThenSlowed('slower', 2)).status).toBe('drift');
    const report = await app.get('/agents/slower/drift');
    expect(report.findings).toContainEqual(expect.objectContaining({ signal: 'latency_ms', rule: 'threshold' }));
    const series = seriesSchema.parse(await app.get('/agents/slower/series'));
    const latency = series.signals.find(({ signal }) => signal === 'latency_ms');
    expect(series.runs.reduce((sum, runs) => sum + runs)).toBe(400);
    expect(latency.drift_band.high).toBeCloseTo(1.5 * latency.baseline);
    expect(latency.values.at(-1)).toBeGreaterThan(latency.drift_band.high);
    expect(series.signals.filter(({ dimension }) => dimension)).toHaveLength(9);

    await save('slower', { monitor: false });
    expect(await app.get('/agents/slower/drift')).toMatchObject({ status: 'unknown', findings: [], episode: null });
    expect((await app.get('/agents/slower/episodes')).episodes).toMatchObject([
      { resolution: { reason: 'monitoring_off' } },
    ]);
  });

  it('moves the pin when its episode is accepted', async () => {
    await pinnedThenSlowed('moved', 3);
    expect((await app.cli(['accept', 'moved'])).code).toBe(0);
    await app.send(supportRuns('moved', 400, 60, { startMs: Date.now() - 20 * MINUTE, slowdown: 3 }));
    expect((await untilJudged(app, 'moved', 460)).status).toBe('stable');
    expect((await app.cli(['unpin', 'moved'])).code).toBe(0);
    expect((await app.get('/agents/moved/baseline')).pins).toEqual([]);
  });

  it('blocks a save while the last hour has drifted, except for the ways out', async () => {
    await save('gated', { config: { prompt: 1 } });
    await pinnedThenSlowed('gated', 2, { block_saves_on_regression: true, config: { prompt: 2 } });
    const blocked = await save('gated', { config: { prompt: 3 }, drift_threshold: 50 });
    expect(blocked.body).toMatchObject({ status: 409, reasons: [{ signal: 'latency_ms', environment: 'production' }] });
    expect((await app.cli(['apply', '-'], 'agents: {gated: {config: {prompt: 3}}}')).code).toBe(2);
    expect(await app.get('/agents/gated/settings')).toMatchObject({ config: { prompt: 2 }, drift_threshold: 0.5 });

    const statusOf = async (patch) => (await save('gated', patch)).status;
    expect(await statusOf({ config: { prompt: 1 }, realert_minutes: 5 })).toBe(200);
    expect(await statusOf({ config: { prompt: 3 }, block_saves_on_regression: false })).toBe(200);
    expect(await statusOf({ block_saves_on_regression: true })).toBe(200);
    expect(await statusOf({ config: { prompt: 4 } })).toBe(409);
    expect((await app.cli(['pin', 'gated', '--from', new Date(Date.now() - HOUR).toISOString()])).stdout).toContain(
      'Pinned 200 runs',
    );
    expect(await statusOf({ config: { prompt: 4 } })).toBe(200);
    expect((await app.get('/agents/gated/drift')).status).toBe('stable');

    expect(await statusOf({ block_saves_on_regression: false })).toBe(200);
    const drifting = [{ environment: 'production', signal: 'latency_ms' }];
    expect((await app.get('/audit?kind=gate_override')).entries).toMatchObject([
      { action: 'POST /agents/{name}/baseline', target: { name: 'gated' }, details: { drifting } },
      { action: 'PATCH /agents/{name}/settings', details: { block_saves_on_regression: false, drifting } },
    ]);
  });

  describe('the version gate', () => {
    const gate = (b, ...more) =>
      app.cli(['gate', 'rollout', '--field', 'prompt_version', '--a', '1', '--b', b, ...more]);
    beforeAll(async () => {
      const startMs = Date.now() - 10 * HOUR;
      const version = (prompt_version, more) => ({ startMs, everyMs: 5000, versions: { prompt_version }, ...more });
      await app.send([
        ...supportRuns('rollout', 0, 1500, version('1')),
        ...supportRuns('rollout', 1500, 1500, version('same')),
        ...supportRuns('rollout', 3000, 200, version('worse', { loops: 3 })),
        ...supportRuns('rollout', 3200, 8, version('young')),
      ]);
      await untilJudged(app, 'rollout', 3208);
    });

    it('gives each verdict its exit code, and never passes on too little', async () => {
      const results = await Promise.all([
        gate('same'),
        gate('worse'),
        gate('young'),
        gate('unseen'),
        gate('same', '--since', '1h'),
        gate('same', '--since', 'soon'),
      ]);
      expect(results.map(({ code }) => code)).toEqual([0, 2, 3, 3, 3, 1]);
      expect(results[1].stdout).toContain('## Release gate: fail');
    });

    it('compares versions that overlap over the same period', async () => {
      const side = (from, count, prompt_version, startMs, slowdown) =>
        supportRuns('canary', from, count, { startMs: startMs - from * 1000, slowdown, versions: { prompt_version } });
      const rushHour = Date.now() - 40 * MINUTE;
      await app.send([
        ...side(0, 3000, '1', Date.now() - 6 * HOUR, 1),
        ...side(3000, 1500, '1', rushHour, 3),
        ...side(4500, 1500, '2', rushHour, 3),
      ]);
      await untilJudged(app, 'canary', 6000);
      const result = gateResultSchema.parse(await app.get('/agents/canary/gate?field=prompt_version&a=1&b=2'));
      expect(result).toMatchObject({
        verdict: 'pass',
        baseline_runs: 1500,
        current_runs: 1500,
        period: expect.any(Object),
      });
    });

    it('answers Flagger by status alone, with the key in its metadata', async () => {
      const hook = async (metadata) => {
        const body = {
          name: 'rollout',
          phase: 'Progressing',
          metadata: { api_key: app.adminKey, agent: 'rollout', field: 'prompt_version', a: '1', ...metadata },
        };
        return (await app.api('POST', '/gates/flagger', body, { authorization: undefined })).status;
      };
      const cases = [
        { b: 'same' },
        { b: 'worse', inconclusive: 'continue' },
        { b: 'young' },
        { b: 'young', inconclusive: 'continue' },
        { b: 'same', api_key: 'wrong' },
      ];
      expect(await Promise.all(cases.map(hook))).toEqual([200, 412, 412, 200, 401]);
    });
  });
});
