import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentList } from '@agentdrift/contracts';
import { runNeighbours, runResearchAgent } from '@agentdrift/research-agent';
import { ApiClient } from '../client/api-client.js';
import { showReport, showStatus } from '../client/reports.js';
import { serve } from './serve.js';
import type { ServerOptions } from './server-options.js';

async function untilJudged(api: ApiClient): Promise<void> {
  for (;;) {
    const { agents } = await api.get<AgentList>('/agents');
    if (agents.every(({ pending_runs }) => pending_runs === 0)) return;
    await sleep(100);
  }
}

export async function runDemo(options: ServerOptions): Promise<void> {
  const server = await serve(options, { demo: true });
  const connection = { endpoint: server.url, apiKey: server.adminKey };
  const { agent, runs } = await runResearchAgent(connection);
  await runNeighbours(connection);
  await untilJudged(new ApiClient(connection));
  console.log(
    `A simulated research agent made ${runs} runs, and changed its prompt on the way. The server's report:\n`,
  );
  await showReport(agent, connection);
  console.log('\nThree more simulated agents sent their history:\n');
  await showStatus(connection);
  console.log(`\n${server.welcome}\nPress Ctrl-C to stop.`);
}
