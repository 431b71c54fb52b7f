import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { receiver } from './receiver.js';

const app = mkdtempSync(join(tmpdir(), 'sdk-app-'));

beforeAll(() => {
  const installed = join(app, 'node_modules/@agentdrift/sdk');
  mkdirSync(installed, { recursive: true });
  const pack = ['pack', '--silent', '--ignore-scripts', '--pack-destination', app];
  const tarball = execFileSync('npm', pack, { cwd: 'sdk/typescript', encoding: 'utf8' }).trim();
  execFileSync('tar', ['-xzf', join(app, tarball), '-C', installed, '--strip-components=1']);
});
afterAll(() => rmSync(app, { recursive: true }));

const node = (args, env) =>
  new Promise((done) => {
    execFile(process.execPath, args, { cwd: app, env }, (error, stdout, stderr) =>
      done({ code: error?.code ?? error?.signal ?? 0, stdout, stderr }),
    );
  });

async function runProgram(file, source, { flags = [], script } = {}) {
  const server = await receiver(script);
  writeFileSync(join(app, file), source);
  const result = await node([...flags, file], { AGENTDRIFT_ENDPOINT: server.url }).finally(server.close);
  return { ...result, traces: server.traces };
}

const IMPORT = "import { run } from '@agentdrift/sdk';";

test('CommonJS works, and a program that simply ends delivers its runs', async () => {
  const flags = ['--no-experimental-require-module'];
  const result = await runProgram('a.cjs', "require('@agentdrift/sdk').run('a', () => 1);", { flags });
  expect(result).toMatchObject({ code: 0, stderr: '', traces: [{ output: 1 }] });
});

test('import and require share one SDK', async () => {
  const source = `${IMPORT} import { createRequire } from 'node:module';
    run('a', createRequire(import.meta.url)('@agentdrift/sdk').tool('t', () => {}));`;
  expect((await runProgram('b.mjs', source)).traces).toMatchObject([{ spans: [{ name: 't' }] }]);
});

test('process.exit() delivers, and keeps its code', async () => {
  const result = await runProgram('c.mjs', `${IMPORT} run('a', () => 1); process.exit(3);`);
  expect(result).toMatchObject({ code: 3, traces: [{ output: 1 }] });
});

test('the run that crashes the process is delivered', async () => {
  const result = await runProgram('d.mjs', `${IMPORT} run('a', async () => { throw new Error('fatal'); });`);
  expect(result).toMatchObject({ code: 1, traces: [{ status: 'error', error: 'Error: fatal' }] });
});

const TERMINATED = "run('a', () => 1); setInterval(() => {}, 1000); process.kill(process.pid, 'SIGTERM');";

test('SIGTERM delivers, and still kills the process', async () => {
  const result = await runProgram('g.mjs', `${IMPORT} ${TERMINATED}`);
  expect(result).toMatchObject({ code: 'SIGTERM', stderr: '', traces: [{ output: 1 }] });
});

test("SIGTERM is left to the program's own listener", async () => {
  const listener = "process.once('SIGTERM', () => setTimeout(() => process.exit(run('a', () => 4)), 300));";
  const result = await runProgram('h.mjs', `${IMPORT} ${listener} ${TERMINATED}`);
  expect(result).toMatchObject({ code: 4, traces: [{ output: 1 }, { output: 4 }] });
});

test('a server that hangs does not keep the process alive', async () => {
  const result = await runProgram('e.mjs', `${IMPORT} run('a', () => 1);`, { script: [{ status: 'hang' }] });
  expect(result).toMatchObject({ code: 0, stderr: '[agentdrift] 1 run was not delivered.\n' });
});

test('a YAML policy says which package it needs', async () => {
  writeFileSync(join(app, 'policy.yaml'), 'default: block');
  const { stderr } = await runProgram('f.cjs', "require('@agentdrift/sdk').Policy.fromFile('policy.yaml');");
  expect(stderr).toContain('npm install yaml');
});

test('types pass through the wrappers, in both module systems', async () => {
  const source = `import { guard, observe, run, tool } from '@agentdrift/sdk';
    const first = observe('a', guard(tool('t', async <T,>(items: T[]) => items[0]!)));
    export const good: Promise<number> = run('a', () => first([1]));
    export const bad: string = run('a', () => 1);`;
  for (const file of ['g.mts', 'g.cts']) writeFileSync(join(app, file), source);
  const tsc = resolve('node_modules/typescript/bin/tsc');
  const { stdout } = await node([tsc, ...'--noEmit --strict --module node16 --lib es2022 g.mts g.cts'.split(' ')], {});
  expect(stdout.match(/^\S+\(\d+/gm)).toEqual(['g.cts(4', 'g.mts(4']);
});
