import type { ReplaySettings } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { Raw } from 'typeorm';
import type { LeasedReplay } from './replay-lease.repository.js';
import { ReplaySpending } from './replay-spending.entity.js';
import type { ReplayAgent } from './sealed-json.js';

export interface Charge {
  usd: number;
  tokens: number;
}

export interface Reservation extends Charge {
  /** The UTC day that it is charged to. */
  day: string;
}

export type SpendingLimit = 'cost_ceiling_usd' | 'token_limit' | 'daily_limit_usd';

const TODAY = "(now() AT TIME ZONE 'UTC')::date";

/**
 * A call is charged the most that it could cost before it is made, and the difference is refunded after its answer.
 * So calls in flight cannot pass a limit together, and one whose worker dies stays charged.
 */
@Injectable()
export class ReplaySpendingRepository {
  constructor(private readonly database: Database) {}

  /** Returns the limit that the charge would pass, or `halted` if this worker no longer runs the replay. */
  reserve(
    replay: LeasedReplay,
    charge: Charge,
    limits: Pick<ReplaySettings, SpendingLimit>,
  ): Promise<Reservation | SpendingLimit | 'halted'> {
    return this.database.transaction(async (tx) => {
      const [run] = await tx.query<{ overCost: boolean; overTokens: boolean | null }[]>(
        `SELECT charged_usd + $3 > $4 AS "overCost", charged_tokens + $5 > $6 AS "overTokens" FROM replays
         WHERE id = $1 AND attempt = $2 AND status = 'running' FOR NO KEY UPDATE`,
        [replay.id, replay.attempt, charge.usd, limits.cost_ceiling_usd, charge.tokens, limits.token_limit],
      );
      if (!run) return 'halted';
      if (run.overCost) return 'cost_ceiling_usd';
      if (run.overTokens) return 'token_limit';
      const [{ day, over }] = await tx.query<[{ day: string; over: boolean }]>(
        `INSERT INTO replay_spending AS spent (agent_id, day, usd) VALUES ($1, ${TODAY}, 0)
         ON CONFLICT (agent_id) DO UPDATE SET day = excluded.day, usd = CASE spent.day WHEN excluded.day THEN spent.usd ELSE 0 END
         RETURNING day::text, usd + $2 > $3 AS over`,
        [replay.target_id, charge.usd, limits.daily_limit_usd],
      );
      if (over) return 'daily_limit_usd';
      await this.settle(tx, replay, { day, usd: 0, tokens: 0 }, charge);
      return { ...charge, day };
    });
  }

  /** Replaces what was reserved with what was used. */
  async settle(tx: Transaction, replay: LeasedReplay, reserved: Reservation, used: Charge): Promise<void> {
    await tx.query(
      'UPDATE replays SET charged_usd = charged_usd - $2 + $3, charged_tokens = charged_tokens + $4 WHERE id = $1',
      [replay.id, reserved.usd, used.usd, used.tokens - reserved.tokens],
    );
    await tx.query('UPDATE replay_spending SET usd = usd - $3 + $4 WHERE agent_id = $1 AND day = $2', [
      replay.target_id,
      reserved.day,
      reserved.usd,
      used.usd,
    ]);
  }

  async today(agent: ReplayAgent): Promise<number> {
    const day = Raw((column) => `${column} = ${TODAY}`);
    const spent = await this.database.manager.findOneBy(ReplaySpending, { agent_id: agent.id, day });
    return Number(spent?.usd ?? 0);
  }
}
