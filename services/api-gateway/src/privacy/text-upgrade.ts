import { type Fingerprint, type Hash, segmentField, WITHHELD, withTextHashed } from '@agentdrift/contracts';
import { addSummary, FREE_TEXT, type Label, labelKey, mayBeNamed, type Summary } from '@agentdrift/engine';
import { WatchRepository } from '@agentdrift/monitoring';
import { Database, ROWS_PER_DELETE, textArray, type Transaction } from '@agentdrift/platform';
import { type Cursor, PrivacyRepository } from '@agentdrift/privacy';
import { AgentRepository, POSITION, RunReader } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { type AgentScope, EpisodeCopies } from './episode-copies.js';
import { RunEraser } from './run-eraser.js';

/** Runs that are still queued hold the text that their summaries are filed under, so those wait for them. */
const STAGES = ['episodes', 'runs', 'arrivals', 'summaries'] as const;
type Stage = (typeof STAGES)[number];

/** Enough of a value's runs to tell whether many users share it. */
const RUNS_TO_JUDGE_BY = 1000;

interface CellRow {
  width_minutes: number;
  bucket_ms: number;
  first_ms: number;
  last_ms: number;
  summary: string;
}

/** Protects the free text that was stored in the clear before metadata was hashed. Any batch can be repeated. */
@Injectable()
export class TextUpgrade {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly privacy: PrivacyRepository,
    private readonly copies: EpisodeCopies,
    private readonly runs: RunReader,
    private readonly eraser: RunEraser,
    private readonly watches: WatchRepository,
  ) {}

  async isPending(): Promise<boolean> {
    return (await this.database.query<unknown[]>('SELECT FROM text_upgrades LIMIT 1')).length > 0;
  }

  /** Does one batch, and says whether the next can follow at once. Every project's episodes come first, as alerts quote them. */
  async advance(): Promise<boolean> {
    const [next] = await this.database.query<{ project_id: number; stage: Stage | null; cursor: Cursor }[]>(
      `SELECT * FROM text_upgrades ORDER BY coalesce(array_position($1, stage), 1), project_id LIMIT 1`,
      [STAGES],
    );
    if (!next) return false;
    const [projectId, stage] = [next.project_id, next.stage ?? STAGES[0]];
    const cursor = await this.runBatch(stage, projectId, next.cursor);
    const nextStage = cursor === undefined ? STAGES[STAGES.indexOf(stage) + 1] : stage;
    if (nextStage) {
      const sql = 'UPDATE text_upgrades SET stage = $2, cursor = $3 WHERE project_id = $1';
      await this.database.query(sql, [projectId, nextStage, JSON.stringify(cursor ?? null)]);
    } else await this.database.query('DELETE FROM text_upgrades WHERE project_id = $1', [projectId]);
    return stage !== 'arrivals' || cursor === undefined;
  }

  private async runBatch(stage: Stage, projectId: number, cursor: Cursor): Promise<Cursor | undefined> {
    switch (stage) {
      case 'episodes':
        return this.withholdSegments(projectId, cursor);
      case 'runs':
        return this.hashRuns(projectId, cursor, (await this.privacy.of(projectId)).hash);
      case 'arrivals':
        return this.eraser.pendingArrivals({ projectId }, cursor);
      case 'summaries':
        return this.hashSummaries(projectId, cursor);
    }
  }

  private withholdSegments(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    return this.copies.clean(projectId, after, {
      prepare: (scope) => this.rewriteWatches(scope),
      choose: async (scope, _runIds, labels) => {
        const personal = new Set<string>();
        for (const label of labels) if (await this.mayBePersonal(scope, label)) personal.add(labelKey(label));
        return { ...FREE_TEXT, hasLabel: (label) => personal.has(labelKey(label)) };
      },
    });
  }

  /** Loading a watch leaves its free text out, but that of an agent which sends no more runs is never saved again. */
  private async rewriteWatches({ tx, environments }: AgentScope): Promise<void> {
    for (const { id } of environments) {
      const state = await this.watches.load(tx, id);
      if (state) await this.watches.save(tx, id, state);
    }
  }

  /** A short label whose runs have all expired stays. */
  private async mayBePersonal({ tx, environments }: AgentScope, { source, field, value }: Label): Promise<boolean> {
    if (source === 'versions' || value === WITHHELD) return false;
    if (FREE_TEXT.hasLabel({ source, field, value })) return true;
    const runs = await this.runs.latest({ environments, metadata: { [field]: value }, limit: RUNS_TO_JUDGE_BY }, tx);
    return runs.length > 0 && !mayBeNamed(field, value, runs);
  }

  private hashRuns(projectId: number, after: Cursor, hash: Hash): Promise<Cursor | undefined> {
    return this.database.transaction(async (tx) => {
      const page = await tx.query<{ run_id: string; fingerprint: string }[]>(
        `SELECT run_id, fingerprint FROM runs WHERE project_id = $1 AND run_id > $2
         ORDER BY run_id LIMIT ${ROWS_PER_DELETE} FOR UPDATE`,
        [projectId, after ?? ''],
      );
      const changed = page.flatMap(({ run_id, fingerprint }) => {
        const packed = JSON.parse(fingerprint) as unknown[];
        const metadata = packed[POSITION.metadata] as Fingerprint['metadata'];
        const hashed = withTextHashed(metadata, hash);
        return hashed === metadata ? [] : [{ run_id, json: JSON.stringify(packed.with(POSITION.metadata, hashed)) }];
      });
      if (changed.length > 0) {
        await tx.query(
          `UPDATE runs SET fingerprint = json FROM unnest($2::text[], $3::text[]) AS changed (id, json)
           WHERE project_id = $1 AND run_id = ANY($2::text[]) AND run_id = id COLLATE "C"`,
          [projectId, textArray(changed.map(({ run_id }) => run_id)), textArray(changed.map(({ json }) => json))],
        );
      }
      return page.at(-1)?.run_id;
    });
  }

  /** One agent a batch. */
  private async hashSummaries(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    const [agent] = await this.database.query<{ id: number; name: string }[]>(
      'SELECT id, name FROM agents WHERE project_id = $1 AND name > $2 ORDER BY name LIMIT 1',
      [projectId, after ?? ''],
    );
    if (!agent) return undefined;
    const segments = await this.database.query<{ environment_id: number; field: string; value: string }[]>(
      `SELECT DISTINCT environment_id, field, value FROM summaries
       WHERE environment_id = ANY(ARRAY(SELECT id FROM environments WHERE agent_id = $1)) AND starts_with(field, $2)`,
      [agent.id, segmentField('')],
    );
    for (const { environment_id, field, value } of segments) {
      const [hashed] = await this.privacy.filedUnder(projectId, field, [value]);
      if (hashed !== value)
        await this.agents.withLock(agent.id, 'wait', (tx) => refile(tx, environment_id, field, value, hashed));
    }
    return agent.name;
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
