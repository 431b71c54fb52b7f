// Installs and builds what is missing, so that `npm run demo`, `npm test` and an install from git work in a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

function npm(args, stdio) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], {
    stdio,
    // An install from git passes its own options on, and `--global` would have this work on another folder.
    env: { ...process.env, npm_config_global: 'false', npm_config_location: 'project', npm_config_dry_run: 'false' },
    encoding: 'utf8',
  });
  if (status === 0) return;
  process.stderr.write(`${stdout ?? ''}${stderr ?? ''}`);
  process.exit(status ?? 1);
}

const packagesIn = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});

const installed = packagesIn('node_modules/.package-lock.json');
const isMissing = ([path, { version, optional }]) => path !== '' && !optional && installed[path]?.version !== version;

if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) {
  console.error('Installing dependencies…');
  npm(['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], 'inherit');
}
console.error('Building…');
npm(['run', 'build'], 'pipe');
