import {
  type Pair,
  type PairText,
  PASSING_DISTANCE,
  type ReplayResultsQuery,
  type ReplayResultView,
} from '@agentdrift/contracts';
import { Database, Keyring, type Transaction } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import type { SessionText } from '../sessions/replay-session.repository.js';
import type { LeasedReplay } from './replay-lease.repository.js';
import { ReplayResult } from './replay-result.entity.js';
import { openJson, sealJson } from './sealed-json.js';

export type UnsentSession = Pick<ReplayResult, 'id' | 'model' | 'measures'>;

export interface SessionResult {
  pair: Pair;
  text: PairText;
  /** It includes the cost of the embeddings. Null if unknown. */
  costUsd: number | null;
}

export type EnvironmentPair = Pair & { environment: string };

@Injectable()
export class ReplayResultRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly privacy: PrivacyRepository,
  ) {}

  unsent(replay: LeasedReplay): Promise<UnsentSession[]> {
    return this.database.manager.find(ReplayResult, {
      select: { id: true, model: true, measures: true },
      where: { replay_id: replay.id, pair: IsNull() },
      order: { sequence: 'ASC' },
    });
  }

  /** Gives undefined if the session has been erased or answered meanwhile. */
  async open(replay: LeasedReplay, { id }: UnsentSession): Promise<SessionText | undefined> {
    const row = await this.database.manager.findOneBy(ReplayResult, { id, pair: IsNull() });
    return row ? openJson(this.keyring, replay.project_id, row.body) : undefined;
  }

  /** A session counts once, however many workers answer it. */
  async save(tx: Transaction, replay: LeasedReplay, { id }: UnsentSession, result: SessionResult): Promise<void> {
    const { pair, text, costUsd } = result;
    const { redactor } = await this.privacy.of(replay.project_id);
    await tx.query(
      `WITH saved AS (UPDATE replay_results SET pair = $3, body = $4 WHERE id = $2 AND pair IS NULL RETURNING 1)
       UPDATE replays SET done = done + 1, errors = errors + $5, cost_usd = cost_usd + $6,
         measured = measured + ($7::float8 IS NOT NULL)::integer, distance_sum = distance_sum + coalesce($7, 0),
         passed = passed + coalesce($7 <= ${PASSING_DISTANCE}, false)::integer
       WHERE id = $1 AND EXISTS (SELECT FROM saved)`,
      [
        replay.id,
        id,
        pair,
        await sealJson(this.keyring, replay.project_id, redactor.json(text)),
        Number(pair.error !== null),
        costUsd,
        pair.distance,
      ],
    );
  }

  async pairs(tx: Transaction, replay: LeasedReplay): Promise<EnvironmentPair[]> {
    const rows = await tx.find(ReplayResult, {
      select: { id: true, environment: true, pair: true },
      where: { replay_id: replay.id, pair: Not(IsNull()) },
      order: { sequence: 'ASC' },
    });
    return rows.map(({ environment, pair }) => ({ ...pair!, environment }));
  }

  /** The pairs that differ most come first. */
  async list(
    projectId: number,
    replayId: string,
    { limit, offset }: ReplayResultsQuery,
    withText: boolean,
  ): Promise<ReplayResultView[]> {
    const rows = await this.database.query<{ session_id: string; run_id: string; pair: Pair; body: Buffer | null }[]>(
      `SELECT session_id, run_id, pair, CASE WHEN $5 THEN body END AS body FROM replay_results
       WHERE project_id = $1 AND replay_id = $2 AND pair IS NOT NULL
       ORDER BY pair ->> 'error' IS NOT NULL, (pair ->> 'difference')::float8 DESC, sequence LIMIT $3 OFFSET $4`,
      [projectId, replayId, limit, offset, withText],
    );
    return Promise.all(
      rows.map(async ({ pair, body, ...ids }) => ({
        ...ids,
        ...pair,
        text: body ? await openJson<PairText>(this.keyring, projectId, body) : undefined,
      })),
    );
  }
}
