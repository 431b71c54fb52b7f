import { randomUUID } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS, type DeliveryList, isoTime, SESSIONS_KEPT } from '@agentdrift/contracts';
import { type Deployment, type Receiver, removeFolder, scratchFolder } from '@agentdrift/testbed';
import { listedTraces } from '@agentdrift/traces';
import { driftedAgent } from '../alerts/changing-agent.js';
import { USUAL_SHAPE, wireBodies } from '../pipeline/workload.js';
import type { Timings } from '../timing.js';
import { someAgent, VERSIONS } from './reads.js';
import { replayableAgent } from './replays.js';
import { Stopwatch } from './stopwatch.js';

const LISTS = ['integrations', 'routes', 'silences', 'deliveries', 'projects', 'keys', 'members', 'erase'];
const VERSION_OPTIONS = Object.entries(VERSIONS).flatMap(([name, value]) => [`--${name}`, value]);

const idIn = (json: string): string => (JSON.parse(json) as { id: string }).id;

async function operateAgent(watch: Stopwatch, agent: string): Promise<void> {
  for (const command of ['report', 'episodes']) await watch.run(command, agent);
  for (const command of ['compare', 'gate']) await watch.run(command, agent, ...VERSION_OPTIONS);
  await watch.run('release', agent, '--field', 'prompt_version', '--value', '8');
  await watch.run('pin', agent, '--from', isoTime(Date.now() - 30 * DAY_MS));
  await watch.run('unpin', agent);
  const folder = scratchFolder();
  writeFileSync(join(folder, 'agents.yaml'), `agents: { ${agent}: { realert_minutes: 90 } }`);
  await watch.run('apply', join(folder, 'agents.yaml'));
  removeFolder(folder);
  await watch.run('accept', (await driftedAgent(watch.app)).name);
}

async function administer(watch: Stopwatch, name: string, url: string): Promise<void> {
  await watch.run('projects create', name);
  await watch.run('projects limit', name, '2000');
  await watch.run('keys create', name, '--role', 'viewer');
  await watch.run('keys revoke', name);
  await watch.run('members add', name, '--group', '--role', 'viewer');
  await watch.run('members remove', name, '--group');
  for (const verb of ['add', 'replace']) await watch.run(`integrations ${verb}`, name, 'webhook', '--url', url);
  await watch.run('integrations test', name);
  const { deliveries } = await watch.app.get<DeliveryList>(`/deliveries?integration=${name}`);
  await watch.run('deliveries redeliver', deliveries[0]!.id);
  await watch.run('routes add', name);
  await watch.run('routes remove', '1');
  await watch.run('integrations remove', name);
  await watch.run('silences end', idIn(await watch.run('silences add', name, '--until', '1h', '--json')));
}

async function replay(watch: Stopwatch, provider: Receiver): Promise<void> {
  const { name, sessionId } = await replayableAgent(watch.app, provider);
  await watch.run('replays show', idIn(await watch.run('replay', name, '--json')));
  for (const list of ['replays', 'sessions']) await watch.run(`${list} list`, name);
  const other = await watch.call(`POST /agents/${name}/replays`, { max_sessions: SESSIONS_KEPT });
  for (const verb of ['pause', 'resume', 'cancel']) await watch.run(`replays ${verb}`, other.id);
  for (const verb of ['show', 'delete']) await watch.run(`sessions ${verb}`, name, sessionId);
}

/** One round of the commands that ask the server and do not go through all of its runs. */
export async function timeCommands(watch: Stopwatch, agents: number, receiver: Receiver): Promise<void> {
  const plain = ['--help', 'status', 'login-link', 'audit', 'privacy', 'encryption status'];
  for (const command of [...plain, ...LISTS.map((list) => `${list} list`)]) await watch.run(command);
  await operateAgent(watch, someAgent(agents));
  await administer(watch, randomUUID(), receiver.url('/'));
  await replay(watch, receiver);
}

/** The commands that read files, on one agent's traces. `gate` reads the file twice. */
export async function timeFileCommands(app: Deployment, traces: number): Promise<Timings> {
  const folder = scratchFolder();
  const file = join(folder, 'traces.jsonl');
  const nextBody = wireBodies({ ...USUAL_SHAPE, agents: 1 });
  for (let written = 0; written < traces; written += USUAL_SHAPE.batch) {
    const lines = listedTraces(JSON.parse(nextBody().toString())).map((trace) => `${JSON.stringify(trace)}\n`);
    appendFileSync(file, lines.join(''));
  }
  const watch = await Stopwatch.on(app);
  await watch.run('import', file);
  await watch.run('scan', file);
  await watch.run('gate', file, file);
  removeFolder(folder);
  return watch.timings;
}
