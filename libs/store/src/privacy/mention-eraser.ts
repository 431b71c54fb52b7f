import { forgetRuns, mentionedRuns } from '@agentdrift/engine';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { AgentRepository } from '../agents/agent.repository.js';
import { IncidentRepository } from '../alerts/incident.repository.js';
import { Database, type Transaction } from '../database.js';
import { WatchRepository } from '../watch/watch.repository.js';
import { type Cursor, type Erasure, ErasureRepository } from './erasure.repository.js';

const AGENTS_AT_ONCE = 10;

/** A JSON column that holds episodes, with the condition for one agent's rows. */
type Citing = [table: string, column: string, ofAgent: string];

const DETECTORS: Citing[] = [
  ['episodes', 'episode', 'environment_id IN (SELECT id FROM environments WHERE agent_id = $1)'],
  ['verdicts', 'verdict', 'agent_id = $1'],
];
const ALERTERS: Citing[] = [
  ['incidents', 'incident', 'agent_id = $1'],
  ['deliveries', 'notice', 'agent_id = $1'],
];

/** Removes erased runs' ids and metadata from the watches' samples, and from the episodes and alerts that cite them. */
@Injectable()
export class MentionEraser {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly watches: WatchRepository,
    private readonly incidents: IncidentRepository,
    private readonly erasures: ErasureRepository,
  ) {}

  /** Goes through all the project's agents, because a pin or an episode can outlive the run that would say whose it was. */
  async purge(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const page = await this.database.query<{ id: number; name: string }[]>(
      `SELECT id, name FROM agents WHERE project_id = $1 AND name > $2 ORDER BY name LIMIT ${AGENTS_AT_ONCE}`,
      [erasure.projectId, after ?? ''],
    );
    for (const { id } of page) {
      await this.agents.withLock(id, 'wait', async (tx, agent) => {
        for (const environment of await this.agents.environments(agent, tx)) {
          const [state] = await this.cleaned(erasure, [await this.watches.load(tx, environment.id)]);
          if (state) await this.watches.save(tx, environment.id, state);
        }
        await this.purgeEpisodes(tx, erasure, id, DETECTORS);
      });
      await this.incidents.withLock(erasure.projectId, (tx) => this.purgeEpisodes(tx, erasure, id, ALERTERS));
    }
    return page.at(-1)?.name;
  }

  private async purgeEpisodes(tx: Transaction, erasure: Erasure, agentId: number, columns: Citing[]): Promise<void> {
    for (const [table, column, ofAgent] of columns) {
      const rows = await tx.query<{ place: string; json: object }[]>(
        `SELECT ctid AS place, ${column} AS json FROM ${table} WHERE ${ofAgent} FOR UPDATE`,
        [agentId],
      );
      const cleaned = await this.cleaned(
        erasure,
        rows.map(({ json }) => json),
      );
      for (const [at, json] of cleaned.entries()) {
        if (json)
          await tx.query(`UPDATE ${table} SET ${column} = $2 WHERE ctid = $1`, [rows[at]!.place, JSON.stringify(json)]);
      }
    }
  }

  /** Gives undefined for each value that needs no change. */
  private async cleaned<Value>(erasure: Erasure, values: Value[]): Promise<(Value | undefined)[]> {
    const { subject } = erasure;
    const erased = await this.erasures.targetsAmong(erasure, mentionedRuns(values));
    const metadata =
      subject.kind === 'metadata' ? { key: storableName(subject.key), value: storableName(subject.value) } : undefined;
    if (erased.size === 0 && !metadata) return [];
    return values.map((value) => {
      const cleaned = forgetRuns(value, { hasRun: (runId) => erased.has(runId), metadata });
      return JSON.stringify(cleaned) === JSON.stringify(value) ? undefined : cleaned;
    });
  }
}
