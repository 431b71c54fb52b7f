import { randomUUID } from 'node:crypto';
import type { Notice } from '@agentdrift/contracts';
import { type Deployment, eventually, Receiver } from '@agentdrift/testbed';
import { ChangingAgent, MAX_CHANGED_RUNS } from './changing-agent.js';

/** Changed runs go one at a time, each once the last has been judged, so that it is known which one decided. */
async function timeOneAlert(app: Deployment, receiver: Receiver, integration: string): Promise<number> {
  const agent = new ChangingAgent(app);
  await app.api('PATCH', `/agents/${agent.name}/settings`, { alert_integrations: [integration] });
  await agent.sendBaseline();
  for (let changed = 0; changed < MAX_CHANGED_RUNS; changed++) {
    await agent.send(1);
    const acknowledgedAt = performance.now();
    if ((await agent.statusOnceJudged()) !== 'drift') continue;
    return eventually(() => {
      const webhook = receiver.requests.find(({ body }) => (JSON.parse(body) as Notice).agent === agent.name);
      if (!webhook) throw new Error(`No webhook came for ${agent.name}`);
      return webhook.at - acknowledgedAt;
    });
  }
  throw new Error(`${agent.name} did not drift within ${MAX_CHANGED_RUNS} changed runs`);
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
