import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { copySources, newFolder, run } from './support.js';

/**
 * Follows the Dockerfile with no container engine: each stage is a folder, and its commands run on this machine's Node.
 * Gives the stages by name; the last is `image`.
 */
export async function followDockerfile() {
  const context = copySources(newFolder());
  const stages = {};
  let stage;
  const instructions = {
    FROM: ([, , name = 'image']) => (stage = stages[name] = { root: newFolder(), env: {} }),
    WORKDIR: ([path]) => mkdirSync((stage.cwd = join(stage.root, path))),
    ENV: (pairs) => Object.assign(stage.env, Object.fromEntries(pairs.map((pair) => pair.split('=')))),
    RUN: (words) => run(['sh', '-c', words.join(' ')], { cwd: stage.cwd, env: stage.env }),
    COPY: (words) => {
      const from = words[0].startsWith('--from=') ? stages[words.shift().slice(7)].root : context;
      const target = join(stage.cwd, words.pop());
      for (const source of words) {
        const options = { recursive: true, verbatimSymlinks: true };
        cpSync(join(from, source), words.length > 1 ? join(target, source) : target, options);
      }
    },
    ENTRYPOINT: (words) => (stage.entrypoint = JSON.parse(words.join(' '))),
    USER: ([user]) => (stage.user = user),
    CMD: () => {},
    EXPOSE: () => {},
  };
  for (const line of readFileSync('Dockerfile', 'utf8').match(/^[^#\n].*/gm)) {
    const [name, ...words] = line.split(' ');
    await instructions[name](words);
  }
  return stages;
}
