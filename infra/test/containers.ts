import { Daemon, eventually, freePort } from '@agentdrift/testbed';
import { outsideVariables, run } from './support.js';

/** Runs containers as processes from the image's files. Only addresses and mounted paths differ from what they are given. */
export class Containers {
  daemons = {};

  /** `moved` says where each address or path is on this machine. */
  constructor(image, moved) {
    this.image = image;
    this.moved = moved;
  }

  move = (text) => Object.entries(this.moved).reduce((all, [from, to]) => all.replaceAll(from, to), String(text));

  environment(given) {
    const variables = Object.entries({ ...this.image.env, ...given }).map(([name, value]) => [name, this.move(value)]);
    const loopback = { AGENTDRIFT_HOST: '127.0.0.1', AGENTDRIFT_METRICS_HOST: '127.0.0.1' };
    return { ...outsideVariables(), ...Object.fromEntries(variables), ...loopback };
  }

  runToEnd({ args, env }) {
    return run([...this.image.entrypoint, ...args], { cwd: this.image.cwd, env: this.environment(env) });
  }

  async start(name, { args, env }, port) {
    port ??= await freePort();
    const variables = { ...this.environment(env), AGENTDRIFT_PORT: String(port), AGENTDRIFT_METRICS_PORT: '0' };
    this.daemons[name] = new Daemon([...this.image.entrypoint, ...args], port, variables, this.image.cwd);
    return this.daemons[name].start();
  }

  stop() {
    return Promise.all(Object.values(this.daemons).map((daemon) => daemon.stop()));
  }
}

/** Sends a run to the gateway, and waits until it has passed through every service on its way. */
export async function expectWorking({ daemons }, adminKey) {
  const api = `http://127.0.0.1:${daemons['api-gateway'].port}/api/v1`;
  const headers = { authorization: `Bearer ${adminKey}` };
  const sent = await fetch(`${api}/traces`, { method: 'POST', headers, body: '{"run_id": "r", "agent": "a"}' });
  expect(sent.status).toBe(202);
  await eventually(async () => {
    const { agents } = await (await fetch(`${api}/agents`, { headers })).json();
    expect(agents).toMatchObject([{ runs: 1, pending_runs: 0 }]);
  });
}
