// Builds the package as ES modules and as CommonJS, each with its own types.
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

function emit(flags) {
  const all = `--noEmit false --noCheck --declaration ${flags}`;
  execFileSync(process.execPath, [tsc, ...all.split(' ')], { stdio: 'inherit' });
}

rmSync('dist', { recursive: true, force: true });
emit('--outDir dist/esm');
emit('--outDir dist/cjs --module commonjs --moduleResolution bundler --verbatimModuleSyntax false');
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
