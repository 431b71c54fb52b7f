import { type Incident, IncidentRepository } from '@agentdrift/alerting';
import { ALERTS, type Notice, type StoredEpisode, type Verdict, VERDICTS } from '@agentdrift/contracts';
import {
  type Erased,
  eraseFromEpisode,
  eraseFromNotice,
  eraseFromVerdict,
  type Eraser,
  type Label,
  mentionsIn,
} from '@agentdrift/engine';
import { Database, type Transaction } from '@agentdrift/platform';
import type { Cursor } from '@agentdrift/privacy';
import { type AgentEnvironment, AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

const AGENTS_AT_ONCE = 10;

/** A JSON column that holds episodes or parts of them. In `ofAgent`, `$1` is the agent's id. */
interface Column<Value> {
  table: string;
  column: string;
  ofAgent: string;
  erase: Eraser<Value>;
}

const waitingFor = (topic: string): string =>
  `topic = '${topic}' AND (project_id, item ->> 'agent') = (SELECT project_id, name FROM agents WHERE id = $1)`;

const EPISODES: Column<StoredEpisode> = {
  table: 'episodes',
  column: 'episode',
  ofAgent: 'environment_id IN (SELECT id FROM environments WHERE agent_id = $1)',
  erase: eraseFromEpisode,
};
const VERDICT_COLUMNS: Column<Verdict>[] = [
  { table: 'verdicts', column: 'verdict', ofAgent: 'agent_id = $1', erase: eraseFromVerdict },
  { table: 'outbox', column: 'item', ofAgent: waitingFor(VERDICTS.name), erase: eraseFromVerdict },
];
const INCIDENTS: Column<Incident> = {
  table: 'incidents',
  column: 'incident',
  ofAgent: 'agent_id = $1',
  erase: (incident, erased) => ({ ...incident, verdict: eraseFromVerdict(incident.verdict, erased) }),
};
const NOTICE_COLUMNS: Column<Notice>[] = [
  { table: 'deliveries', column: 'notice', ofAgent: 'agent_id = $1', erase: eraseFromNotice },
  { table: 'outbox', column: 'item', ofAgent: waitingFor(ALERTS.name), erase: eraseFromNotice },
];

/** One agent, inside a transaction. */
export interface AgentScope {
  tx: Transaction;
  environments: AgentEnvironment[];
}

export interface Cleaning {
  /** Says which of the runs and labels that the agent's episodes name are to go. */
  choose(scope: AgentScope, runIds: string[], labels: Label[]): Promise<Erased>;
  /** Done first, under the agent's lock. */
  prepare?(scope: AgentScope): Promise<void>;
}

/** Changes every stored copy of an episode: in verdicts, in incidents, and in notices that were or will be sent. */
@Injectable()
export class EpisodeCopies {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  /**
   * Does some of the project's agents, and gives the cursor of the next, or undefined after the last. The alerter's
   * copies go last, because it makes new ones from the detector's.
   */
  async clean(projectId: number, after: Cursor, cleaning: Cleaning): Promise<Cursor | undefined> {
    const page = await this.database.query<{ id: number; name: string }[]>(
      `SELECT id, name FROM agents WHERE project_id = $1 AND name > $2 ORDER BY name LIMIT ${AGENTS_AT_ONCE}`,
      [projectId, after ?? ''],
    );
    for (const { id } of page) {
      const environments = await this.agents.withLock(id, 'wait', async (tx, agent) => {
        const scope = { tx, environments: await this.agents.environments(agent, tx) };
        await cleaning.prepare?.(scope);
        await this.cleanColumn(scope, id, EPISODES, cleaning);
        for (const column of VERDICT_COLUMNS) await this.cleanColumn(scope, id, column, cleaning);
        return scope.environments;
      });
      if (!environments) continue;
      await this.incidents.withLock(projectId, async (tx) => {
        await this.cleanColumn({ tx, environments }, id, INCIDENTS, cleaning);
        for (const column of NOTICE_COLUMNS) await this.cleanColumn({ tx, environments }, id, column, cleaning);
      });
    }
    return page.at(-1)?.name;
  }

  private async cleanColumn<Value>(
    scope: AgentScope,
    agentId: number,
    { table, column, ofAgent, erase }: Column<Value>,
    cleaning: Cleaning,
  ): Promise<void> {
    const rows = await scope.tx.query<{ place: string; value: Value }[]>(
      `SELECT ctid AS place, ${column} AS value FROM ${table} WHERE ${ofAgent} FOR UPDATE`,
      [agentId],
    );
    const { runIds, labels } = mentionsIn(
      rows.map(({ value }) => value),
      erase,
    );
    if (runIds.length === 0 && labels.length === 0) return;
    const erased = await cleaning.choose(scope, runIds, labels);
    for (const { place, value } of rows) {
      const cleaned = JSON.stringify(erase(value, erased));
      if (cleaned !== JSON.stringify(value))
        await scope.tx.query(`UPDATE ${table} SET ${column} = $2 WHERE ctid = $1`, [place, cleaned]);
    }
  }
}
