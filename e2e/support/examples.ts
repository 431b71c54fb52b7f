import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { isInstalled } from '@agentdrift/testbed';

/** Runs a program that has to succeed, and gives its output. No variable can point it at a real service. */
export async function runExample([program, ...args]: string[], variables = {}, input: string | Buffer = '') {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OTEL|OPENAI|LANG(CHAIN|SMITH))_/.test(name));
  const running = promisify(execFile)(program, args, { env: { ...Object.fromEntries(inherited), ...variables } });
  running.child.stdin!.on('error', () => {}).end(input);
  return (await running).stdout;
}

/** `it`, or a skip on a developer's machine that lacks the program. */
export const itWith = (program) => (isInstalled(program) || process.env.CI === 'true' ? it : it.skip);
