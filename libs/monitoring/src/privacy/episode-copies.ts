import type { Topic } from '@agentdrift/contracts';
import { type Erased, type Eraser, type Label, mentionsIn } from '@agentdrift/engine';
import { lockInOutbox, replaceInOutbox, type Transaction } from '@agentdrift/platform';
import type { Cursor } from '@agentdrift/privacy';
import { Agent, type AgentEnvironment } from '@agentdrift/runs';
import { MoreThan } from 'typeorm';

const AGENTS_AT_ONCE = 10;

/** One agent, inside a transaction. */
export interface AgentScope {
  tx: Transaction;
  agent: Agent;
  environments: AgentEnvironment[];
}

/** Says which of the runs and labels that an agent's episodes name are to go. */
export type ChooseErased = (scope: AgentScope, runIds: string[], labels: Label[]) => Promise<Erased>;

/** Removes what was chosen from one place that holds copies of an agent's episodes, or of parts of them. */
export type CleanCopies = (scope: AgentScope, choose: ChooseErased) => Promise<void>;

interface Copy<Value> {
  value: Value;
  replace(cleaned: Value): Promise<unknown>;
}

const cleaning =
  <Value>(erase: Eraser<Value>, lock: (scope: AgentScope) => Promise<Copy<Value>[]>): CleanCopies =>
  async (scope, choose) => {
    const copies = await lock(scope);
    const { runIds, labels } = mentionsIn(
      copies.map(({ value }) => value),
      erase,
    );
    if (runIds.length === 0 && labels.length === 0) return;
    const erased = await choose(scope, runIds, labels);
    for (const copy of copies) {
      const cleaned = erase(copy.value, erased);
      if (JSON.stringify(cleaned) !== JSON.stringify(copy.value)) await copy.replace(cleaned);
    }
  };

/** For a JSON column. In `ofAgent`, `$1` is the agent's id. */
export const copiesInColumn = <Value>(
  table: string,
  column: string,
  erase: Eraser<Value>,
  ofAgent = 'agent_id = $1',
): CleanCopies =>
  cleaning(erase, async ({ tx, agent }) => {
    const rows = await tx.query<{ place: string; value: Value }[]>(
      `SELECT ctid AS place, ${column} AS value FROM ${table} WHERE ${ofAgent} FOR UPDATE`,
      [agent.id],
    );
    const update = `UPDATE ${table} SET ${column} = $2 WHERE ctid = $1`;
    return rows.map(({ place, value }) => ({
      value,
      replace: (cleaned) => tx.query(update, [place, JSON.stringify(cleaned)]),
    }));
  });

/** For the events that are still to be published on a topic. */
export const copiesInOutbox = <Value>(topic: Topic<Value>, erase: Eraser<Value>): CleanCopies =>
  cleaning(erase, async ({ tx, agent }) => {
    const entries = await lockInOutbox(tx, topic, agent.project_id, ['agent', agent.name]);
    return entries.map(({ id, item }) => ({ value: item, replace: (cleaned) => replaceInOutbox(tx, id, cleaned) }));
  });

/** Visits the project's next few agents, and gives the cursor of those after them, or undefined after the last. */
export async function forNextAgents(
  manager: Transaction,
  projectId: number,
  after: Cursor,
  visit: (agent: Agent) => Promise<unknown>,
): Promise<Cursor | undefined> {
  const page = await manager.find(Agent, {
    where: { project_id: projectId, name: MoreThan(String(after ?? '')) },
    order: { name: 'ASC' },
    take: AGENTS_AT_ONCE,
  });
  for (const agent of page) await visit(agent);
  return page.at(-1)?.name;
}
