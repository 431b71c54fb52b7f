import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentList, isoTime, type Notice, SECOND_MS } from '@agentdrift/contracts';
import { type Deployment, eventually, Receiver } from '@agentdrift/testbed';

const BASELINE_RUNS = 200;
const MOST_CHANGED_RUNS = 200;
/** A change has to last for minutes, by the runs' own times, so they are dated through the past hour and sent faster. */
const RUN_EVERY_MS = 8 * SECOND_MS;
const POLL_MS = 50;

/** What a deployment has to be started with, to reach the benchmark's webhook. */
export const ALERT_VARIABLES = { AGENTDRIFT_ALLOWED_HOSTS: '127.0.0.1' };

function run(agent: string, number: number, start: number, searches: number): object {
  const endedAt = start + number * RUN_EVERY_MS;
  const times = { started_at: isoTime(endedAt - 20 - (number % 7)), ended_at: isoTime(endedAt) };
  const answer = { type: 'llm', name: 'answer', model: agent, input_tokens: 900, output_tokens: 80 + (number % 40) };
  const steps = [...Array.from({ length: searches }, () => ({ type: 'tool', name: `search ${agent}` })), answer];
  const spans = steps.map((step) => ({ ...step, ...times }));
  return { run_id: `${agent}-${number}`, agent, status: 'success', ...times, spans };
}

async function statusOnceJudged(app: Deployment, agent: string, runs: number): Promise<string> {
  for (; ; await sleep(POLL_MS)) {
    const [found] = (await app.get<AgentList>(`/agents?search=${agent}`)).agents;
    if (found?.runs === runs && found.pending_runs === 0) return found.status;
  }
}

/** Changed runs go one at a time, each once the last has been judged, so that it is known which one decided. */
async function timeOneAlert(app: Deployment, receiver: Receiver, integration: string): Promise<number> {
  const agent = `alerting-${randomUUID()}`;
  await app.api('PATCH', `/agents/${agent}/settings`, { alert_integrations: [integration] });
  const start = Date.now() - (BASELINE_RUNS + MOST_CHANGED_RUNS) * RUN_EVERY_MS;
  await app.send(Array.from({ length: BASELINE_RUNS }, (_, at) => run(agent, at, start, 1 + (at % 2))));
  await statusOnceJudged(app, agent, BASELINE_RUNS);
  for (let sent = BASELINE_RUNS; sent < BASELINE_RUNS + MOST_CHANGED_RUNS;) {
    await app.send([run(agent, sent++, start, 6)]);
    const acknowledgedAt = performance.now();
    if ((await statusOnceJudged(app, agent, sent)) !== 'drift') continue;
    return eventually(() => {
      const webhook = receiver.requests.find(({ body }) => (JSON.parse(body) as Notice).agent === agent);
      if (!webhook) throw new Error(`No webhook came for ${agent}`);
      return webhook.at - acknowledgedAt;
    });
  }
  throw new Error(`${agent} did not drift within ${MOST_CHANGED_RUNS} changed runs`);
}

/** Milliseconds from the acknowledgement of the run that opens an episode to its webhook's arrival, for each alert. */
export async function measureAlertLatency(app: Deployment, alerts: number, atOnce = 4): Promise<number[]> {
  const receiver = await new Receiver().start();
  try {
    const name = `bench-${randomUUID()}`;
    const { status, body } = await app.api('POST', '/integrations', { name, type: 'webhook', url: receiver.url('/') });
    if (status !== 201) throw new Error(`The webhook was refused: ${JSON.stringify(body)}`);
    const latencies: number[] = [];
    let begun = 0;
    const work = async (): Promise<void> => {
      while (begun++ < alerts) latencies.push(await timeOneAlert(app, receiver, name));
    };
    await Promise.all(Array.from({ length: atOnce }, work));
    return latencies;
  } finally {
    receiver.stop();
  }
}
