// Compiles the server's TypeScript into dist/, file for file, with workspace aliases turned into relative imports.
import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { transformFile } from '@swc/core';

const readJson = async (path) => JSON.parse(await readFile(path, 'utf8'));
const { paths } = (await readJson('tsconfig.base.json')).compilerOptions;

async function sourceFolders(pattern) {
  const [parent, child] = pattern.split('/*/');
  if (!child) return [pattern];
  const entries = await readdir(parent, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name, child));
}

async function compile(file) {
  const { code } = await transformFile(resolve(file), {
    jsc: { baseUrl: process.cwd(), paths },
    module: { type: 'es6', resolveFully: true },
  });
  const target = join('dist', file.replace(/\.ts$/, '.js'));
  await mkdir(dirname(target), { recursive: true });
  await writeFile(target, code);
}

const { include } = await readJson('tsconfig.json');
for (const folder of (await Promise.all(include.map(sourceFolders))).flat()) {
  await rm(join('dist', folder), { recursive: true, force: true });
  const files = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith('.ts'));
  await Promise.all(files.map((name) => compile(join(folder, name))));
}
