import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { scanFiles } from '../src/commands/scan-files.js';
import { renderScan } from '../src/render/scan.js';

const folder = mkdtempSync(join(tmpdir(), 'agentdrift-scan-'));
afterAll(() => rmSync(folder, { recursive: true }));

const START = Date.UTC(2026, 0, 1);

/** 160 runs, of which those from `changeAt` on are wordier and carry a new prompt. */
const traces = (agent, changeAt = Infinity, environment = 'production') =>
  Array.from({ length: 160 }, (_, at) => ({
    run_id: `${agent}-${environment}-${at}`,
    agent,
    started_at: new Date(START + at * 60_000).toISOString(),
    versions: { environment, prompt_version: at < changeAt ? 17 : 18 },
    spans: [{ type: 'llm', model: 'm', output_tokens: (at < changeAt ? 100 : 300) + ((at * 7) % 20) }],
  }));

const lines = (records) => records.map((record) => JSON.stringify(record)).join('\n');

let files = 0;
function file(records) {
  const path = join(folder, `${files++}.jsonl`);
  writeFileSync(path, lines(records));
  return path;
}

const scan = (paths, options = {}) => scanFiles(paths, { sensitivity: 'normal', ...options }, Date.UTC(2026, 6, 1));
const agentdrift = (input, ...args) =>
  spawnSync(process.execPath, ['apps/cli/bin/agentdrift.js', 'scan', ...args], { encoding: 'utf8', input });

test('standard input gives every agent as JSON, and a bad line costs only itself', () => {
  const { status, stdout, stderr } = agentdrift(
    `{oops\n${lines([...traces('calm'), ...traces('wordy', 100)])}`,
    '-',
    '--json',
  );
  expect([status, stderr]).toEqual([0, expect.stringContaining('standard input, line 1')]);
  expect(JSON.parse(stdout).agents).toMatchObject([
    { agent: 'calm', runs: 160, status: 'stable', episodes: [] },
    {
      agent: 'wordy',
      status: 'drift',
      episodes: [
        {
          onset_run_id: 'wordy-production-100',
          opened_run_id: expect.stringMatching(/-10\d$/),
          resolved_run_id: null,
          signals: ['output_tokens'],
          changes: [{ field: 'prompt_version', from: '17', to: '18' }],
        },
      ],
    },
  ]);
});

test('a file with no valid trace is an error', () => {
  expect(agentdrift('name,count\na,1\n', '-')).toMatchObject({ status: 1, stdout: '' });
});

test('the order of runs and files, and repeats among them, make no difference', async () => {
  const runs = traces('wordy', 100);
  expect(await scan([file(runs.slice(80).toReversed()), file(runs.slice(0, 120))])).toEqual(await scan([file(runs)]));
});

test('different runs with one id are reported, and repeats are not', () => {
  const runs = traces('wordy');
  const restarted = runs.slice(100).map((run, at) => ({ ...run, run_id: runs[at].run_id }));
  expect(agentdrift(lines([...runs, ...runs]), '-').stderr).toBe('');
  expect(agentdrift(lines([...runs.slice(0, 100), ...restarted]), '-').stderr).toBe(
    'For 60 of the run ids, such as wordy-production-0, there are different runs. Only the first run with each id is judged.\n',
  );
});

test('each environment is watched on its own', async () => {
  const [agent] = await scan([file([...traces('a'), ...traces('a', 100, 'staging'), ...traces('a', 0, 'test')])]);
  expect(agent).toMatchObject({ runs: 480, status: 'drift', episodes: [{ environment: 'staging' }] });
});

test('agents that drift together on one model name each other', async () => {
  const agents = await scan([file([...traces('a', 100), ...traces('b\u001b[2J', 102), ...traces('c', 40)])]);
  expect(agents.map(({ episodes }) => episodes[0].coincides_with.length)).toEqual([1, 1, 0]);
  const text = renderScan(agents, { colour: false, columns: 400 });
  expect(text).toContain('Drift began at the same time in a (m).');
  expect(text).not.toContain('\u001b');
});

test('--agent keeps one agent, and refuses a name that has no runs', async () => {
  const path = file([...traces('__proto__'), ...traces('b')]);
  expect(await scan([path], { agent: '__proto__' })).toMatchObject([{ agent: '__proto__' }]);
  await expect(scan([path], { agent: 'c' })).rejects.toThrow('no run of the agent c');
});
