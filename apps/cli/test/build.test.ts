import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

let clone: string;
beforeEach(() => {
  clone = fs.mkdtempSync(join(tmpdir(), 'agentdrift-build-'));
});
afterEach(() => fs.rmSync(clone, { recursive: true }));

const at = (path: string) => join(clone, path);
const read = (path: string) => fs.readFileSync(at(path), 'utf8');

function write(path: string, text: string) {
  fs.mkdirSync(dirname(at(path)), { recursive: true });
  fs.writeFileSync(at(path), text);
}

const runScript = (name: string, env = {}) =>
  execFileSync(process.execPath, [resolve('scripts', name)], { cwd: clone, env, stdio: 'pipe' });

describe('the step that npm runs before `npx agentdrift`', () => {
  /** Runs it with a stand-in for npm, and says whether it asked for a build. */
  function builds(exitCode = 0) {
    write('calls', '');
    write(
      'npm.cjs',
      `require('fs').appendFileSync('calls', process.argv.slice(2).join(' ')); process.exit(${exitCode})`,
    );
    runScript('ensure-built.js', { npm_execpath: at('npm.cjs') });
    return read('calls') === 'run build';
  }

  beforeEach(() => {
    write('libs/a/src/a.ts', 'one');
    write('dist/libs/a/src/a.js', 'one');
    builds();
  });

  it('builds nothing when only a test has changed', () => {
    write('libs/a/test/a.test.ts', 'new');
    expect(builds()).toBe(false);
  });

  it.each([
    ['a source is changed', () => write('libs/a/src/a.ts', 'changed')],
    ['a source is added', () => write('apps/b/src/b.ts', 'new')],
    ['a source is removed', () => fs.rmSync(at('libs/a/src/a.ts'))],
    ['a setting is changed', () => write('.swcrc', '{}')],
    ['a built file is removed', () => fs.rmSync(at('dist/libs/a/src/a.js'))],
  ])('builds once after %s', (_name, change) => {
    change();
    expect([builds(), builds()]).toEqual([true, false]);
  });

  it('builds again after a build that failed', () => {
    write('libs/a/src/a.ts', 'changed');
    expect(() => builds(1)).toThrow('Command failed');
    expect(builds()).toBe(true);
  });
});

describe('compiling while a server runs from dist/', () => {
  beforeEach(() => {
    write('.swcrc', fs.readFileSync('.swcrc', 'utf8'));
    write('tsconfig.base.json', '{ "compilerOptions": { "paths": {} } }');
    write('tsconfig.json', '{ "include": ["libs/*/src"] }');
    for (const name of ['same', 'changed', 'removed']) write(`libs/${name}/src/index.ts`, 'export const n = 1;');
    runScript('compile.js');
  });

  it('leaves unchanged files alone, swaps changed ones whole, and removes those without a source', () => {
    const { ino, mtimeMs } = fs.statSync(at('dist/libs/same/src/index.js'));
    const beingRead = fs.openSync(at('dist/libs/changed/src/index.js'), 'r');
    write('libs/changed/src/index.ts', 'export const n = 2;');
    fs.rmSync(at('libs/removed'), { recursive: true });
    runScript('compile.js');

    expect(fs.statSync(at('dist/libs/same/src/index.js'))).toMatchObject({ ino, mtimeMs });
    expect(fs.readFileSync(beingRead, 'utf8')).toContain('n = 1');
    fs.closeSync(beingRead);
    expect(read('dist/libs/changed/src/index.js')).toContain('n = 2');
    expect(fs.existsSync(at('dist/libs/removed/src/index.js'))).toBe(false);
  });

  it('keeps the last build of a source that no longer compiles', () => {
    write('libs/changed/src/index.ts', 'export const = ;');
    expect(() => runScript('compile.js')).toThrow('Command failed');
    expect(read('dist/libs/changed/src/index.js')).toContain('n = 1');
  });
});
