import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, freePort } from '@agentdrift/testbed';
import { newFolder, outsideVariables } from './support.js';

/** Starts the command from a folder of its own, runs `check` against it, and stops it as a user would. */
export async function withServer(command, check, variables = {}) {
  const [port, home] = [await freePort(), newFolder()];
  chmodSync(home, 0o777);
  const env = { ...outsideVariables(), AGENTDRIFT_PORT: String(port), AGENTDRIFT_DATA_DIR: join(home, 'data') };
  const daemon = new Daemon(command, port, { ...env, ...variables }, home);
  try {
    await daemon.start();
    await check({ daemon, url: `http://127.0.0.1:${port}`, data: env.AGENTDRIFT_DATA_DIR });
  } finally {
    await daemon.stop();
  }
  expect(daemon.exitCode).toBe(0);
}

export async function expectServing({ url }) {
  const sent = await fetch(`${url}/api/v1/traces`, { method: 'POST', body: '{"run_id": "r", "agent": "a"}' });
  expect(await sent.json()).toMatchObject({ accepted: 1 });
  await expectPages(url);
}

export async function expectPages(url) {
  for (const page of ['/', '/docs']) {
    const script = /<script[^>]* src=["']([^"']+)/.exec(await (await fetch(url + page)).text())[1];
    expect((await fetch(new URL(script, url + page))).headers.get('content-type')).toContain('javascript');
  }
}
