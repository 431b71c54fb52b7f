import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { eventually } from '@agentdrift/testbed';
import { expectServing, withServer } from './serving.js';
import { copySources, newFolder, run } from './support.js';

describe('the package, installed from git', () => {
  it('builds itself, and runs the demo', async () => {
    const [repository, cwd] = [copySources(newFolder()), newFolder()];
    const git = 'git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm Sources';
    await run(['sh', '-c', git], { cwd: repository });
    await run(['npm', 'install', '--prefix', cwd, `git+file://${repository}`], { cwd });
    const check = async (server) => {
      await eventually(() => expect(server.daemon.output).toContain('Press Ctrl-C'), 300_000);
      await expectServing(server);
    };
    const variables = { AGENTDRIFT_DATA_DIR: '', XDG_DATA_HOME: cwd };
    await withServer([join(cwd, 'node_modules/.bin/agentdrift'), 'demo'], check, variables);
    expect(readdirSync(join(cwd, 'agentdrift')).sort()).toEqual(['admin.key', 'demo']);
  });
});

describe('the SDKs', () => {
  it('installs the TypeScript one with nothing else', async () => {
    const cwd = newFolder();
    const tarball = await run(['npm', 'pack', '--ignore-scripts', resolve('sdk/typescript')], { cwd });
    await run(['npm', 'install', '--prefix', cwd, `./${tarball.trim()}`], { cwd });
    expect(readdirSync(join(cwd, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual(['@agentdrift']);
    expect(await run(['node', '-p', "typeof require('@agentdrift/sdk').run"], { cwd })).toBe('function\n');
  });

  it('installs the Python one with nothing else', async () => {
    const cwd = newFolder();
    await run(['python3', '-m', 'venv', cwd]);
    const sources = join(copySources(newFolder()), 'sdk/python');
    expect(await run(['bin/pip', 'install', sources], { cwd })).toMatch(/^Successfully installed agentdrift\S*$/m);
    expect(await run(['bin/python', '-c', 'import agentdrift; print(callable(agentdrift.run))'], { cwd })).toBe(
      'True\n',
    );
  });
});
