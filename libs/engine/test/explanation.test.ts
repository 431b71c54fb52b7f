import { isoTime, reportSchema } from '@agentdrift/contracts';
import { reportVersions, reportWindows, summarise, versionChanges } from '@agentdrift/engine';
import { researchAgent, runOf, START } from './sample-runs.js';

const on = (prompt_version) => ({ versions: { prompt_version } });
const looping = { extraSearches: 3, ...on('18') };
const minute = (count) => isoTime(START + count * 60_000);

describe('versionChanges', () => {
  const runs = researchAgent(1);

  test.each([
    [0, 'at'],
    [-3, 'at'],
    [-30, 'before'],
    [20, 'after'],
  ])('a release %i runs from the onset is "%s"', (offset, timing) => {
    const agent = researchAgent(1);
    const all = [...agent(200 + offset), ...agent(50 - offset, on('18'))];
    expect(versionChanges(all.slice(0, 200), all.slice(200))).toMatchObject([
      {
        field: 'prompt_version',
        from: '17',
        to: '18',
        first_seen_at: minute(200 + offset),
        timing,
        runs_from_onset: offset,
      },
    ]);
  });

  test.each([
    ['a value for every run', (at) => `build-${at}`],
    ['a steady split', (at) => 'abc'[((at * at) % 7) % 3]],
    ['a value that rotates', (at) => `build-${Math.floor((at + 7) / 15)}`],
    ['a release long before', (at) => (at < 80 ? 'old' : 'new')],
    ['one stray run', (at) => (at === 210 ? 'stray' : 'usual')],
  ])('%s is no change', (_, valueAt) => {
    const all = Array.from({ length: 250 }, (_, at) => runOf([], { versions: { build: valueAt(at)! } }));
    expect(versionChanges(all.slice(0, 200), all.slice(200))).toEqual([]);
  });

  test('names a canary, a rollout, the value just replaced, and a field that is new', () => {
    const share = (part) => (chance) => on(chance < part ? '18' : '17');
    expect(versionChanges(runs(200), runs(100, share(0.15)))).toMatchObject([{ from: '17', to: '18' }]);
    expect(versionChanges(runs(200, share(0.1)), runs(50, on('18')))).toMatchObject([
      { from: '17', to: '18', share: 1 },
    ]);
    expect(versionChanges([...runs(150, on('16')), ...runs(50)], runs(50, on('18')))).toMatchObject([
      { from: '17', to: '18' },
    ]);
    expect(versionChanges(runs(50), runs(20, { versions: { constructor: 'x' } }))).toMatchObject([
      { field: 'constructor', from: null },
    ]);
  });

  test('names a rollback', () => {
    expect(versionChanges([...runs(160), ...runs(40, on('18'))], runs(50))).toMatchObject([
      { from: '18', to: '17', timing: 'at' },
    ]);
  });
});

describe('reportWindows', () => {
  test.each([
    [200, 60],
    [200, 25],
    [200, 120],
    [20, 10],
    [45, 45],
  ])('%i runs on 17, then %i on 18', (old, changed) => {
    const runs = researchAgent(2);
    const { status, explanation } = reportSchema.parse(reportWindows([...runs(old), ...runs(changed, looping)]));
    expect(status).toBe('drift');
    expect(explanation.onset).toMatchObject({ run_id: `r${old}`, at: minute(old) });
    expect(explanation.summary).toMatch(
      /^Since 2026-09-16 \d\d:\d\d UTC, .*, coinciding with prompt_version 17 → 18\.$/,
    );
    expect(explanation.where).toBeNull();
  });

  test('says how: the loop, the cost and typical runs', () => {
    const runs = researchAgent(3);
    const { how } = reportWindows([...runs(200), ...runs(50, looping)]).explanation;
    expect(how.summary).toMatch(/^Runs gained the loop llm → search → llm \(1\.\d+ to 4\.\d+ times a run\)/);
    // Six more steps of 400 tokens, at $3 a million.
    expect(how.extra_cost_per_1000_runs_usd).toBeCloseTo(7.5, -0.5);
    expect([...how.typical_before, ...how.typical_after].map((id) => Number(id.slice(1)) >= 200)).toEqual([
      false,
      false,
      false,
      true,
      true,
      true,
    ]);
  });

  test('the examples of a rare change show it', () => {
    const runs = researchAgent(4);
    const all = [...runs(200), ...runs(50, (chance) => (chance < 0.25 ? { lastTool: 'send_email' } : {}))];
    const { how } = reportWindows(all).explanation;
    expect(how.summary).toContain('gained send_email');
    expect(
      all.filter(({ run_id }) => how.typical_after.includes(run_id)).map(({ trajectory }) => trajectory.at(-1)),
    ).toEqual(Array(3).fill('send_email'));
  });

  test('with no version change it points elsewhere, and the range holds the true onset', () => {
    const reports = Array.from({ length: 30 }, (_, seed) => {
      const runs = researchAgent(seed);
      return reportWindows([...runs(200), ...runs(60, { slowdown: 2 })]).explanation;
    });
    for (const { summary } of reports)
      expect(summary).toContain('no version changed, so look at the provider, tools, retrieval data or inputs');
    expect(
      reports.filter(({ onset }) => onset!.earliest <= minute(200) && onset!.latest >= minute(200)).length,
    ).toBeGreaterThanOrEqual(27);
  });

  test('finds the tenant that holds a change', () => {
    const runs = researchAgent(5);
    const tenants = (slowdown) => (chance) => ({
      metadata: {
        tenant: chance < 0.3 ? 'acme' : chance < 0.6 ? 'globex' : 'initech',
        region: (chance * 1000) % 1 < 0.5 ? 'eu' : 'us',
      },
      slowdown: chance < 0.3 ? slowdown : 1,
    });
    const { explanation } = reportWindows([...runs(200, tenants(1)), ...runs(100, tenants(4))], { window: 100 });
    expect(explanation.where).toMatchObject({ source: 'metadata', field: 'tenant', value: 'acme', mix_only: false });
  });

  test('finds the canary that holds a change', () => {
    const runs = researchAgent(6);
    const { explanation } = reportWindows([...runs(200), ...runs(100, (chance) => (chance < 0.3 ? looping : {}))], {
      window: 100,
    });
    expect(explanation.where).toMatchObject({ source: 'versions', value: '18', mix_only: false });
  });

  test('a shift of mix is named, and is only a warning when segmented by that field', () => {
    const runs = researchAgent(7);
    const intents =
      (share, more = {}) =>
      (chance) => ({
        ...(chance < share ? { metadata: { intent: 'deep' }, extraSearches: 4 } : { metadata: { intent: 'quick' } }),
        ...more,
      });
    const baseline = runs(200, intents(0.15));
    const shifted = [...baseline, ...runs(50, intents(0.8))];
    expect(reportWindows(shifted)).toMatchObject({
      status: 'drift',
      explanation: { where: { value: 'deep', mix_only: true } },
    });
    expect(reportWindows(shifted, { segmentBy: 'intent' }).status).toBe('warn');
    expect(
      reportWindows([...baseline, ...runs(50, intents(0.8, { failures: 0.5 }))], { segmentBy: 'intent' }).status,
    ).toBe('drift');
  });

  test('a harmless release is stable, and is named', () => {
    const runs = researchAgent(8);
    expect(reportWindows([...runs(200), ...runs(60, on('18'))]).explanation).toMatchObject({
      summary: 'Behaviour has not changed beyond noise with prompt_version 17 → 18.',
      onset: null,
    });
  });

  test.each([
    [0, '0 of 20 baseline and 0 of 10'],
    [29, '20 of 20 baseline and 9 of 10'],
  ])('%i runs are too few', (count, progress) => {
    const report = reportSchema.parse(reportWindows(researchAgent(9)(count)));
    expect([report.status, report.explanation.summary]).toEqual([
      'unknown',
      `Too few runs to judge: ${progress} current runs.`,
    ]);
  });
});

test('reportVersions explains from summaries alone', () => {
  const runs = researchAgent(10);
  const { status, explanation } = reportSchema.parse(
    reportVersions('prompt_version', '17', '18', summarise(runs(80)), summarise(runs(80, looping))),
  );
  expect(status).toBe('drift');
  expect(explanation.summary).toMatch(/^Across prompt_version 17 → 18, steps rose from /);
  expect(explanation.how.loops[0]!.name).toBe('llm → search → llm');
});
