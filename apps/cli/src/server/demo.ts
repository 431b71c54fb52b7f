import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentList } from '@agentdrift/contracts';
import { runResearchAgent } from '@agentdrift/research-agent';
import { ApiClient } from '../client/api-client.js';
import { showReport } from '../client/reports.js';
import { serve } from './serve.js';
import type { ServerOptions } from './server-options.js';

async function untilJudged(api: ApiClient, name: string): Promise<void> {
  for (;;) {
    const { agents } = await api.get<AgentList>('/agents', { search: name });
    if (agents.every(({ pending_runs }) => pending_runs === 0)) return;
    await sleep(100);
  }
}

export async function runDemo(options: ServerOptions): Promise<void> {
  const server = await serve(options);
  const connection = { endpoint: server.url, apiKey: server.adminKey };
  const { agent, runs } = await runResearchAgent(connection);
  await untilJudged(new ApiClient(connection), agent);
  console.log(
    `A simulated research agent made ${runs} runs, and changed its prompt on the way. The server's report:\n`,
  );
  await showReport(agent, connection);
  console.log(`\n${server.welcome}\nPress Ctrl-C to stop.`);
}
