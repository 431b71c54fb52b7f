import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AgentList, type DriftReport, isoTime, SECOND_MS } from '@agentdrift/contracts';
import type { Deployment } from '@agentdrift/testbed';

const BASELINE_RUNS = 200;
export const MAX_CHANGED_RUNS = 200;
/** A change has to last for minutes, by the runs' own times, so they are dated through the past hour and sent faster. */
const RUN_EVERY_MS = 8 * SECOND_MS;
const POLL_MS = 50;

/** A new agent that searches six times in each run after those of its baseline. */
export class ChangingAgent {
  readonly name = `changing-${randomUUID()}`;
  private readonly start = Date.now() - (BASELINE_RUNS + MAX_CHANGED_RUNS) * RUN_EVERY_MS;
  private sent = 0;

  constructor(private readonly app: Deployment) {}

  async sendBaseline(): Promise<void> {
    await this.send(BASELINE_RUNS);
    await this.statusOnceJudged();
  }

  send(runs: number): Promise<void> {
    return this.app.send(Array.from({ length: runs }, () => this.run(this.sent++)));
  }

  async statusOnceJudged(): Promise<string> {
    for (; ; await sleep(POLL_MS)) {
      const [found] = (await this.app.get<AgentList>(`/agents?search=${this.name}`)).agents;
      if (found?.runs === this.sent && found.pending_runs === 0) return found.status;
    }
  }

  private run(number: number): object {
    const { name: agent } = this;
    const searches = number < BASELINE_RUNS ? 1 + (number % 2) : 6;
    const endedAt = this.start + number * RUN_EVERY_MS;
    const times = { started_at: isoTime(endedAt - 20 - (number % 7)), ended_at: isoTime(endedAt) };
    const answer = { type: 'llm', name: 'answer', model: agent, input_tokens: 900, output_tokens: 80 + (number % 40) };
    const steps = [...Array.from({ length: searches }, () => ({ type: 'tool', name: `search ${agent}` })), answer];
    const spans = steps.map((step) => ({ ...step, ...times }));
    return { run_id: `${agent}-${number}`, agent, status: 'success', ...times, spans };
  }
}

/** A new agent with an open episode. */
export async function driftedAgent(app: Deployment): Promise<{ name: string; episodeId: string }> {
  const agent = new ChangingAgent(app);
  await agent.sendBaseline();
  await agent.send(MAX_CHANGED_RUNS);
  await agent.statusOnceJudged();
  const { episode } = await app.get<DriftReport>(`/agents/${agent.name}/drift`);
  return { name: agent.name, episodeId: episode!.id };
}
