// Compiles the server's TypeScript into dist/, file for file, with workspace aliases turned into relative imports.
import { readdir, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { transformFile } from '@swc/core';
import { updateFolder } from './update-folder.js';

const readJson = async (path) => JSON.parse(await readFile(path, 'utf8'));
const { paths } = (await readJson('tsconfig.base.json')).compilerOptions;

/** The TypeScript files in `root`, or with a `child`, those in each project's folder of that name. Relative to `root`. */
async function sourcesIn(root, child) {
  const names = (await readdir(root, { recursive: true })).filter((name) => name.endsWith('.ts'));
  return child ? names.filter((name) => name.split('/')[1] === child) : names;
}

async function compile(file) {
  const { code } = await transformFile(resolve(file), {
    jsc: { baseUrl: process.cwd(), paths },
    module: { type: 'es6', resolveFully: true },
  });
  return code;
}

// Each pattern is a folder, such as `apps/cli/src`, or has one star, such as `libs/*/src`.
for (const pattern of (await readJson('tsconfig.json')).include) {
  const [root, child] = pattern.split('/*/');
  const names = await sourcesIn(root, child);
  const compiled = names.map(async (name) => [name.replace(/\.ts$/, '.js'), await compile(join(root, name))]);
  updateFolder(join('dist', root), new Map(await Promise.all(compiled)));
}
