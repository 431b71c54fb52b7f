import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { agentListSchema, driftReportSchema, reportSchema, runListSchema, runSchema } from '@agentdrift/contracts';
import { runResearchAgent } from '@agentdrift/research-agent';
import { removeFolder, scratchFolder } from '@agentdrift/testbed';
import { deploy, describeWithServers } from './support/deploy.js';
import { supportRuns, untilJudged } from './support/traces.js';

describeWithServers('reading what the runs show', () => {
  const folder = scratchFolder();
  const before = supportRuns('support', 0, 200, { metadata: { tenant: 'acme' } });
  const after = supportRuns('support', 200, 60, { loops: 3, versions: { prompt_version: '2' } });
  let app;
  beforeAll(async () => {
    app = await deploy();
    await app.send([...before, ...after, ...supportRuns('calm', 0, 260), ...supportRuns('new', 0, 29)]);
    await Promise.all([untilJudged(app, 'support', 260), untilJudged(app, 'calm', 260), untilJudged(app, 'new', 29)]);
  });
  afterAll(() => removeFolder(folder));

  it('lists agents worst first', async () => {
    const { agents } = agentListSchema.parse(await app.get('/agents'));
    expect(agents.map(({ name, status }) => [name, status])).toEqual([
      ['support', 'drift'],
      ['calm', 'stable'],
      ['new', 'unknown'],
    ]);
    expect(await app.get('/agents?limit=1&offset=1')).toMatchObject({ total: 3, agents: [{ name: 'calm' }] });
  });

  it('shows the demo agent drifting with its prompt version', async () => {
    const { agent, runs } = await runResearchAgent({ endpoint: app.url, apiKey: app.adminKey });
    await untilJudged(app, agent, runs);
    const report = driftReportSchema.parse(await app.get(`/agents/${agent}/drift`));
    expect(report.status).toBe('drift');
    expect(report.findings.map(({ signal }) => signal)).toEqual(
      expect.arrayContaining(['steps', 'cost_usd', 'blocked_rate']),
    );
    expect((await app.cli(['report', agent])).stdout).toContain('prompt_version 17 → 18');
  });

  it('compares chosen windows', async () => {
    const report = await app.get('/agents/support/drift?window=20&baseline=40');
    expect(report).toMatchObject({ baseline_runs: 40, current_runs: 20, findings: [] });
  });

  it('compares two versions from their summaries', async () => {
    const report = reportSchema.parse(await app.get('/agents/support/compare?field=prompt_version&a=1&b=2'));
    const meanSteps = (runs) => runs.reduce((sum, { spans }) => sum + spans.length, 0) / runs.length;
    const steps = report.findings.find(({ signal }) => signal === 'steps');
    expect(steps.baseline).toBeCloseTo(meanSteps(before));
    expect(steps.current).toBeCloseTo(meanSteps(after));
    const command = await app.cli([
      'compare',
      'support',
      '--field',
      'prompt_version',
      '--a',
      '1',
      '--b',
      '2',
      '--json',
    ]);
    expect(JSON.parse(command.stdout)).toEqual(report);
  });

  it.each([
    ['/agents/nobody/drift', 404, 'no agent named "nobody"'],
    ['/agents/support/drift?environment=staging', 404, 'Its environments: production'],
    ['/agents/support/drift?window=0', 400, 'window'],
    ['/agents/support/compare?field=prompt&a=1&b=2', 404, 'prompt_version'],
    ['/agents/support/compare?field=prompt_version&a=1&b=3', 404, 'Its values: 1, 2'],
    ['/agents/support/runs?cursor=nonsense', 400, 'cursor'],
    ['/agents/support/runs?tool=%00', 400, 'NUL'],
    ['/agents/%00/runs', 404, 'no agent'],
    ['/agents/%zz/runs', 400, 'url'],
    ['/runs/missing', 404, 'no run'],
  ])('explains why %s is refused', async (path, status, detail) => {
    expect((await app.api('GET', path)).body).toMatchObject({ status, detail: expect.stringContaining(detail) });
  });

  it('pages through runs, newest first, by offset and by cursor', async () => {
    const seen = [];
    for (let cursor = ''; cursor !== null;) {
      const page = runListSchema.parse(await app.get(`/agents/support/runs?limit=100${cursor && `&cursor=${cursor}`}`));
      seen.push(...page.runs.map(({ run_id }) => run_id));
      cursor = page.next_cursor;
    }
    expect(seen).toEqual([...before, ...after].map(({ run_id }) => run_id).reverse());
    expect((await app.get('/agents/support/runs?limit=1&offset=7')).runs[0].run_id).toBe(seen[7]);
    expect(runSchema.parse(await app.get(`/runs/${seen[0]}`)).spans).toHaveLength(after.at(-1).spans.length);
  });

  it.each([
    ['version=prompt_version=2', 60],
    ['metadata=tenant=acme', 200],
    ['version=prompt_version=2&metadata=tenant=acme', 0],
    ['tool=search&status=success', 260],
    ['tool=sear', 0],
    ['status=error', 0],
    [`from=${after[0].started_at}&to=${after[5].started_at}`, 5],
  ])('filters runs by %s', async (filter, count) => {
    expect((await app.get(`/agents/support/runs?limit=1000&${filter}`)).runs).toHaveLength(count);
  });

  it('imports files of every layout, and importing again changes no count', async () => {
    const lines = (runs) => runs.map((run) => JSON.stringify(run)).join('\r\n');
    const contents = {
      'lines.jsonl.gz': gzipSync(`\ufeff${lines(supportRuns('imported', 0, 600))}`),
      'array.json': JSON.stringify(supportRuns('imported', 600, 5), null, 2),
      'wrapped.json': JSON.stringify({ exported: true, traces: supportRuns('imported', 605, 5) }),
    };
    const files = Object.entries(contents).map(
      ([name, content]) => (writeFileSync(join(folder, name), content), join(folder, name)),
    );
    for (const extra of [610, 611]) {
      const result = await app.cli(['import', ...files, '-'], lines(supportRuns('imported', extra, 1)));
      expect(result).toMatchObject({ code: 0, stdout: 'Imported 611 traces; 0 refused.\n' });
      await untilJudged(app, 'imported', extra + 1);
    }
    expect((await app.cli(['status'])).stdout).toMatch(/imported.*612/);
  });

  it('names the line of each trace that an import refuses, and keeps the others', async () => {
    const good = JSON.stringify(supportRuns('patchy', 0, 1)[0]);
    const result = await app.cli(['import', 'missing.jsonl', '-'], `${good}\n\n{"run_id": "cut sho\n{"run_id":"x"}\n`);
    expect(result).toMatchObject({ code: 1, stdout: 'Imported 1 traces; 2 refused.\n' });
    expect(result.stderr).toContain('Cannot read missing.jsonl');
    expect(result.stderr).toContain('standard input, line 3: not valid JSON');
    expect(result.stderr).toContain('standard input, line 4: agent: is required (run x)');
  });

  it('documents its routes', async () => {
    expect(await (await fetch(`${app.url}/docs`)).text()).toContain('Agent Drift API');
    const { paths } = await (await fetch(`${app.url}/openapi.json`)).json();
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/api/v1/traces', '/api/v1/agents/{name}/drift']));
  });
});
