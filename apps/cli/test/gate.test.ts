import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseSince } from '@agentdrift/traces';
import { gateFiles } from '../src/commands/gate-files.js';

const folder = mkdtempSync(join(tmpdir(), 'agentdrift-gate-'));
afterAll(() => rmSync(folder, { recursive: true }));

const START = Date.UTC(2026, 0, 1);
const minute = (count) => new Date(START + count * 60_000).toISOString();
const NOW = Date.parse(minute(2000));

const traces = (from, count, fields = {}) =>
  Array.from({ length: count }, (_, at) => ({
    run_id: `${from + at}-${JSON.stringify(fields)}`,
    agent: 'billing',
    status: 'success',
    started_at: minute(from + at),
    spans: [{ span_id: 's', type: 'llm', name: 'answer', output_tokens: 100 + (at % 20) }],
    ...fields,
  }));

let files = 0;
function file(records) {
  const path = join(folder, `${files++}.jsonl`);
  writeFileSync(path, records.map((record) => JSON.stringify(record)).join('\n'));
  return path;
}

const baseline = file(traces(0, 200));
const agentdrift = (...args) =>
  spawnSync(process.execPath, ['apps/cli/bin/agentdrift.js', 'gate', ...args], { encoding: 'utf8' });

test.each([
  ['pass', 0, traces(200, 200)],
  ['fail', 2, traces(200, 200, { status: 'error' })],
  ['inconclusive', 3, traces(200, 15)],
])('%s exits with %i', (verdict, code, candidate) => {
  const { status, stdout } = agentdrift(baseline, file(candidate));
  expect([status, stdout.split('\n')[0]]).toEqual([code, `## Release gate: ${verdict}`]);
});

test('an error exits with 1', () => {
  expect(agentdrift(baseline, join(folder, 'absent.jsonl'))).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('Cannot read'),
  });
});

test('a bad trace is named by its line and costs only itself, and a repeated run counts once', () => {
  const { stdout, stderr } = agentdrift(
    baseline,
    file([{ agent: 'billing' }, ...traces(200, 50), ...traces(200, 50)]),
    '--json',
  );
  expect(stderr).toContain('line 1: run_id');
  expect(JSON.parse(stdout).current_runs).toBe(50);
});

test('many bad traces give no verdict', () => {
  const candidate = file([...traces(200, 200), ...traces(400, 30, { status: 'exploded' })]);
  expect(agentdrift(baseline, candidate)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('30 of its 230 traces'),
  });
});

test('production is judged unless another environment is named', async () => {
  const staging = { versions: { environment: 'staging' } };
  const [a, b] = [0, 300].map((from) =>
    file([...traces(from, 200), ...traces(from, 100, { ...staging, status: from ? 'error' : 'success' })]),
  );
  expect((await gateFiles(a!, b!, {}, NOW)).gate.verdict).toBe('pass');
  expect((await gateFiles(a!, b!, { environment: 'staging' }, NOW)).gate.verdict).toBe('fail');
  await expect(gateFiles(a!, b!, { environment: 'stagin' }, NOW)).rejects.toThrow(
    'Choose with --environment: production, staging',
  );
});

test('agents are never pooled', async () => {
  const both = file([...traces(200, 40), ...traces(200, 30, { agent: 'support' })]);
  await expect(gateFiles(baseline, both, {}, NOW)).rejects.toThrow('more than one agent');
  expect((await gateFiles(baseline, both, { agent: 'billing' }, NOW)).gate.current_runs).toBe(40);
});

test('--since leaves out older runs, and overlapping files are judged over the same period', async () => {
  expect((await gateFiles(baseline, file(traces(200, 50)), { since: minute(150) }, NOW)).gate.baseline_runs).toBe(50);
  const { gate, markdown } = await gateFiles(baseline, file(traces(120, 80)), {}, NOW);
  expect([gate.baseline_runs, gate.current_runs]).toEqual([80, 80]);
  expect(markdown).toContain('from 2026-01-01 02:00 UTC to 2026-01-01 03:19 UTC');
});

test('--since takes times and lengths', () => {
  const texts = ['2026-01-01', '2026-01-01 00:00', '2026-01-01T02:00:00+02:00', '2000m'];
  expect(texts.map((text) => parseSince(text, NOW))).toEqual(Array(4).fill(START));
  for (const text of ['5', 'yesterday', '2026-13-01']) expect(parseSince(text, NOW)).toBeNaN();
});
