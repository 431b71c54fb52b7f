import { segmentField, storedPair } from '@agentdrift/contracts';
import { addSummary, type Summary } from '@agentdrift/engine';
import { Database, deleteBatch, type Transaction } from '@agentdrift/platform';
import { type Cursor, erasedId, type Erasure, PrivacyRepository } from '@agentdrift/privacy';
import { type Agent, AgentRepository } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { TOTAL } from '../summaries/cells.js';
import { forNextAgents } from './episode-copies.js';

interface CellRow {
  width_minutes: number;
  bucket_ms: number;
  first_ms: number;
  last_ms: number;
  summary: string;
}

/** Removes or hashes the values that summaries are filed under. */
@Injectable()
export class SummaryEraser {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly privacy: PrivacyRepository,
  ) {}

  /** A summary is filed under a version's or a segment's value, which an emptied one would go on showing. */
  async purge({ projectId, subject, hash }: Erasure): Promise<Cursor | undefined> {
    const [key, value] = subject.kind === 'metadata' ? [subject.key, subject.value] : (erasedId(subject) ?? ['', '']);
    const values = key === '' ? [] : [storableName(value), storedPair(key, value, hash)[1]].map(storableName);
    const more = await deleteBatch(
      this.database,
      'summaries',
      `environment_id IN (SELECT environments.id FROM environments JOIN agents ON agents.id = agent_id WHERE project_id = $1)
       AND (runs <= 0 AND field <> $2 OR field = $3 AND value = ANY($4))`,
      [projectId, TOTAL, segmentField(storableName(key)), values],
      'wait',
    );
    return more ? null : undefined;
  }

  hashSegments(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    return forNextAgents(this.database.manager, projectId, after, (agent) => this.hashSegmentsOf(agent));
  }

  private async hashSegmentsOf(agent: Agent): Promise<void> {
    const segments = await this.database.query<{ environment_id: number; field: string; value: string }[]>(
      `SELECT DISTINCT environment_id, field, value FROM summaries
       WHERE environment_id = ANY(ARRAY(SELECT id FROM environments WHERE agent_id = $1)) AND starts_with(field, $2)`,
      [agent.id, segmentField('')],
    );
    for (const { environment_id, field, value } of segments) {
      const [hashed] = await this.privacy.filedUnder(agent.project_id, field, [value]);
      if (hashed !== value)
        await this.agents.withLock(agent.id, 'wait', (tx) => refile(tx, environment_id, field, value, hashed));
    }
  }
}

/** Moves a segment's summaries to another value, which newer runs may already have summaries under. */
async function refile(tx: Transaction, environmentId: number, field: string, from: string, to: string): Promise<void> {
  const segment = 'environment_id = $1 AND field = $2';
  const place = `${segment} AND value = $3 AND width_minutes = $4 AND bucket_ms = $5`;
  const both = await tx.query<(CellRow & { newer: string })[]>(
    `SELECT older.*, newer.summary AS newer FROM summaries AS older
     JOIN summaries AS newer USING (environment_id, width_minutes, field, bucket_ms)
     WHERE ${segment} AND older.value = $3 AND newer.value = $4`,
    [environmentId, field, from, to],
  );
  for (const { width_minutes, bucket_ms, first_ms, last_ms, summary, newer } of both) {
    const sum = JSON.parse(newer) as Summary;
    addSummary(sum, JSON.parse(summary) as Summary);
    await tx.query(
      `UPDATE summaries SET summary = $6, runs = $7, first_ms = least(first_ms, $8), last_ms = greatest(last_ms, $9) WHERE ${place}`,
      [environmentId, field, to, width_minutes, bucket_ms, JSON.stringify(sum), sum.runs, first_ms, last_ms],
    );
    await tx.query(`DELETE FROM summaries WHERE ${place}`, [environmentId, field, from, width_minutes, bucket_ms]);
  }
  await tx.query(`UPDATE summaries SET value = $4 WHERE ${segment} AND value = $3`, [environmentId, field, from, to]);
}
