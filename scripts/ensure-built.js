// Installs and builds what is missing or out of date, so that `npm run demo`, `npm test` and an install from git work in
// a fresh clone. It is also the `prepare` script, which npm 10 runs before every `npx agentdrift` in a clone, so it has
// to be quick when there is nothing to do.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const SOURCE_FOLDERS = ['apps', 'bench', 'examples', 'libs', 'scripts', 'sdk', 'services'];
const SETTINGS = ['.swcrc', 'nx.json', 'package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.base.json'];
const OUTPUTS = ['dist', 'sdk/typescript/dist'];
/** Hidden folders, installed packages, outputs, and each project's tests. */
const NOT_A_SOURCE = /\/(\.[^/]*|node_modules|__pycache__|dist)$|^[^/]+\/[^/]+\/tests?$/;
/** Holds the digests of the sources that the last build read and of the files that it left. */
const STAMP = '.cache/build-stamp';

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

/** Changes when a file under these paths is added, removed or written. */
function digestOf(paths, isIgnored = () => false) {
  const hash = createHash('sha256');
  const visit = (path) => {
    const stats = isIgnored(path) ? undefined : statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) for (const name of readdirSync(path)) visit(join(path, name));
    else if (stats) hash.update(`${path} ${stats.size} ${stats.mtimeMs}\n`);
  };
  paths.forEach(visit);
  return hash.digest('hex');
}

const packagesIn = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});

const installed = packagesIn('node_modules/.package-lock.json');
const isMissing = ([path, { version, optional }]) => path !== '' && !optional && installed[path]?.version !== version;

if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) {
  console.error('Installing dependencies…');
  npm(['ci', '--include=dev', '--ignore-scripts', '--loglevel=error'], 'inherit');
}

// Taken before the build, so that a file saved during it is built next time.
const sources = digestOf([...SOURCE_FOLDERS, ...SETTINGS], (path) => NOT_A_SOURCE.test(path));
const stamp = () => `${sources} ${digestOf(OUTPUTS)}\n`;

if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== stamp()) {
  console.error('Building…');
  npm(['run', 'build'], 'pipe');
  mkdirSync(dirname(STAMP), { recursive: true });
  writeFileSync(STAMP, stamp());
}
