import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { flaggerHookSchema, gateQuerySchema } from '@agentdrift/contracts';
import { describeWith, newFolder, parseManifests, PRODUCT_SETTINGS, run } from './support.js';

const read = (path) => readFileSync(path, 'utf8');

describeWith(['promtool'], 'monitoring', () => {
  it('has alert rules that fire when they should, and only then', async () => {
    expect(await run(['promtool', 'check', 'rules', 'infra/k8s/monitoring/alerts.yaml'])).toContain('12 rules');
    expect(await run(['promtool', 'test', 'rules', 'infra/test/alerts.test.yaml'])).toContain('SUCCESS');
  });

  it('has a dashboard whose queries are PromQL', async () => {
    const targets = JSON.parse(read('infra/k8s/monitoring/dashboard.json')).panels.flatMap((panel) => panel.targets);
    const rules = targets.map(({ expr }, i) => ({ record: `q${i}`, expr: expr.replaceAll('$__rate_interval', '1m') }));
    const file = join(newFolder(), 'queries.json');
    writeFileSync(file, JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));
    expect(await run(['promtool', 'check', 'rules', file])).toContain(`${rules.length} rules`);
  });
});

describe('the rollout examples', () => {
  it('ask the gate with all that it needs', () => {
    const [analysis] = parseManifests(read('examples/rollouts/argo-rollouts.yaml'));
    const { searchParams } = new URL(analysis.spec.metrics[0].provider.web.url);
    expect(gateQuerySchema.strict().safeParse(Object.fromEntries(searchParams)).error).toBeUndefined();
    const [canary] = parseManifests(read('examples/rollouts/flagger.yaml'));
    for (const { metadata } of canary.spec.analysis.webhooks)
      expect(flaggerHookSchema.parse({ metadata }).metadata).toEqual(metadata);
  });
});

describe('the manual', () => {
  it('names every setting', () => {
    const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
    const manual = pages.map((name) => read(join('docs', name))).join('');
    expect(PRODUCT_SETTINGS.filter((name) => !manual.includes(`\`${name}`))).toEqual([]);
  });
});
