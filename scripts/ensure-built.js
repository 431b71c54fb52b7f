// Installs and builds what is missing, so that `npm run demo` and `npm test` work in a fresh clone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function npm(args, stdio) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [process.env.npm_execpath, ...args], {
    stdio,
    encoding: 'utf8',
  });
  if (status === 0) return;
  process.stderr.write(`${stdout ?? ''}${stderr ?? ''}`);
  process.exit(status ?? 1);
}

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  console.error('Installing dependencies…');
  npm(['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], 'inherit');
}
console.error('Building…');
npm(['run', 'build'], 'pipe');
