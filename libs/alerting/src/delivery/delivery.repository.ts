import type { DeliveriesQuery, Delivery, Notice } from '@agentdrift/contracts';
import { Database, deleteInBatches, LeaseColumn, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import type { Integration } from '../routing/integration.repository.js';
import { StoredDelivery } from './delivery.entity.js';

const NOW = (): string => 'now()';
const END_OF_RETRIES = (): string => `now() + interval '24 hours'`;
const LEASE = new LeaseColumn('leased_until', 30);
const AT_ONCE_PER_INTEGRATION = 4;
const KEPT_FOR = `interval '30 days'`;
const KEPT_PER_PROJECT = 100_000;

/** Whether a newer notice of the same incident has gone, or is going, to the same integration as this row. */
const OUTDATED = `EXISTS (
  SELECT FROM deliveries AS later WHERE later.incident_id = deliveries.incident_id
    AND later.integration_id = deliveries.integration_id AND later.position > deliveries.position AND later.state <> 'skipped')`;
const IS_END = `(deliveries.incident_id IS NOT NULL AND NOT deliveries.page AND deliveries.notice ->> 'reason' IS NOT NULL)`;
/** A closing notice that failed, though an earlier notice arrived, so the integration may still show the alert. */
const IS_FAILED_END = `(deliveries.state = 'failed' AND ${IS_END} AND EXISTS (
  SELECT FROM deliveries AS earlier WHERE earlier.incident_id = deliveries.incident_id
    AND earlier.integration_id = deliveries.integration_id AND earlier.state = 'delivered'))`;
const QUEUE_AGAIN = { state: 'pending', detail: null, due_at: NOW, give_up_at: END_OF_RETRIES } as const;

export interface NewDelivery {
  projectId: number;
  agentId: number | null;
  integration: Pick<Integration, 'id' | 'name'> | null;
  notice: Notice;
  /** Why it is only logged, and not sent. */
  skipped?: string;
}

/** A delivery that this process may send, until its lease runs out. One that is `delivered` is due for a refresh. */
export interface ClaimedDelivery extends Pick<
  StoredDelivery,
  'id' | 'project_id' | 'attempts' | 'notice' | 'redelivered_at'
> {
  integration_id: number;
  integration: string;
  state: 'pending' | 'delivered';
  /** A newer notice of its incident has been queued for the same integration. */
  outdated: boolean;
  /** If this attempt fails, it is not tried again. */
  last_chance: boolean;
}

export interface Outcome {
  state: 'pending' | 'delivered' | 'failed';
  detail?: string;
  /** When to send it again. */
  dueInMs?: number;
}

export type LoggedDelivery = Delivery & { integration_id: number | null; outdated: boolean };

type Times = 'created_at' | 'delivered_at' | 'next_attempt_at';
type Row = Omit<LoggedDelivery, Times> & Record<Times, Date | null>;

const LOGGED = `SELECT id, integration, integration_id, state, detail, attempts, created_at, delivered_at, notice,
  CASE WHEN state = 'pending' THEN due_at END AS next_attempt_at, ${OUTDATED} AS outdated FROM deliveries`;

const logged = (row: Row): LoggedDelivery => ({
  ...row,
  created_at: row.created_at!.toISOString(),
  delivered_at: row.delivered_at?.toISOString() ?? null,
  next_attempt_at: row.next_attempt_at?.toISOString() ?? null,
});

async function queueAgainWhere(tx: Transaction, condition: string, parameters: Record<string, number>): Promise<void> {
  await tx.createQueryBuilder().update(StoredDelivery, QUEUE_AGAIN).where(condition, parameters).execute();
}

/** The queue of notices to send, which is also their log. */
@Injectable()
export class DeliveryRepository {
  constructor(private readonly database: Database) {}

  /** Returns its id, or undefined if the integration already has this notice. A test is tried once. */
  async add(tx: Transaction, delivery: NewDelivery): Promise<string | undefined> {
    const { projectId, agentId, integration, notice, skipped } = delivery;
    const inserted = await tx
      .createQueryBuilder()
      .insert()
      .into(StoredDelivery)
      .values({
        project_id: projectId,
        agent_id: agentId,
        integration_id: integration?.id,
        integration: integration?.name,
        incident_id: notice.incident?.id,
        notice_id: notice.id,
        page: notice.page,
        notice,
        state: skipped ? 'skipped' : 'pending',
        detail: skipped,
        due_at: skipped ? null : NOW,
        give_up_at: notice.type === 'test' ? NOW : END_OF_RETRIES,
      })
      .orIgnore()
      .returning('id')
      .updateEntity(false)
      .execute();
    return (inserted.raw as { id: string }[])[0]?.id;
  }

  /**
   * Leases due deliveries, pages first. Each integration gets only a few at a time, so that an unreachable one cannot
   * crowd out the others. Of one incident only the oldest is taken, so that its notices arrive in order.
   */
  async claim(limit: number): Promise<ClaimedDelivery[]> {
    const [claimed] = await this.database.query<[ClaimedDelivery[], number]>(
      `UPDATE deliveries SET ${LEASE.take}, attempts = attempts + (state = 'pending')::integer
       WHERE position = ANY(ARRAY(
         SELECT ready.position FROM integrations, LATERAL (
           SELECT position FROM deliveries AS due
           WHERE integration_id = integrations.id AND due_at <= now() AND ${LEASE.isFree} AND NOT EXISTS (
             SELECT FROM deliveries AS other WHERE other.incident_id = due.incident_id AND other.integration_id = due.integration_id
               AND (${LEASE.isHeld('other')} OR other.position < due.position AND other.state = 'pending'))
           ORDER BY state <> 'pending', NOT page, due_at, position
           LIMIT greatest(0, ${AT_ONCE_PER_INTEGRATION} - (
             SELECT count(*) FROM deliveries WHERE integration_id = integrations.id AND due_at IS NOT NULL AND ${LEASE.isHeld()}))
           FOR UPDATE SKIP LOCKED) AS ready
         WHERE integrations.id IN (SELECT integration_id FROM deliveries WHERE due_at <= now()) AND (paused_until > now()) IS NOT TRUE
         LIMIT $1))
       RETURNING id, project_id, integration_id, integration, state, attempts, notice, redelivered_at,
         ${OUTDATED} AS outdated, give_up_at <= now() AS last_chance`,
      [limit],
    );
    return claimed;
  }

  /** Records an attempt's outcome and ends the lease. If the state was changed meanwhile, that change stands. */
  async recordOutcome(claimed: ClaimedDelivery, { state, detail, dueInMs }: Outcome): Promise<void> {
    await this.database
      .createQueryBuilder()
      .update(StoredDelivery, {
        state,
        detail: detail ?? null,
        due_at: dueInMs === undefined ? null : (): string => `now() + :dueInMs * interval '1 ms'`,
        leased_until: null,
        ...(claimed.state === 'pending' && state === 'delivered' && { delivered_at: NOW }),
      })
      .where({ id: claimed.id, state: claimed.state })
      .setParameters({ dueInMs })
      .execute();
  }

  /** Ends the lease of one that is not to be sent after all. The attempt that its claim counted was never made. */
  async skip(tx: Transaction, { id }: ClaimedDelivery, detail: string): Promise<void> {
    await tx.update(
      StoredDelivery,
      { id, state: 'pending' },
      { state: 'skipped', detail, due_at: null, leased_until: null, attempts: () => 'attempts - 1' },
    );
  }

  /** Alertmanager's refreshes of an incident stop when a newer notice is queued. This restarts them if it is skipped. */
  async refreshLatest(tx: Transaction, incidentId: string, integrationId: number): Promise<void> {
    await tx.query(
      `UPDATE deliveries SET due_at = now() WHERE due_at IS NULL AND position = (
         SELECT max(position) FROM deliveries WHERE incident_id = $1 AND integration_id = $2 AND state = 'delivered')`,
      [incidentId, integrationId],
    );
  }

  async find(projectId: number, id: string): Promise<LoggedDelivery | undefined> {
    const rows = await this.database.query<Row[]>(`${LOGGED} WHERE project_id = $1 AND id = $2`, [projectId, id]);
    return rows.map(logged)[0];
  }

  /** Newest first. */
  async list(
    projectId: number,
    { agent, integration, state, limit, offset }: DeliveriesQuery,
  ): Promise<LoggedDelivery[]> {
    const rows = await this.database.query<Row[]>(
      `${LOGGED} WHERE project_id = $1 AND ($3::text IS NULL OR integration = $3) AND ($4::text IS NULL OR state = $4)
         AND ($2::text IS NULL OR agent_id = (SELECT id FROM agents WHERE project_id = $1 AND name = $2))
       ORDER BY position DESC LIMIT $5 OFFSET $6`,
      [projectId, agent, integration, state, limit, offset],
    );
    return rows.map(logged);
  }

  async queueAgain(id: string): Promise<void> {
    await this.database.manager.update(
      StoredDelivery,
      { id, integration_id: Not(IsNull()) },
      { ...QUEUE_AGAIN, redelivered_at: NOW },
    );
  }

  /**
   * For an integration that was saved again. Its retries are sent now, and so are its failed closing notices and the
   * latest notice of each open incident, if that failed.
   */
  async resume(tx: Transaction, integrationId: number): Promise<void> {
    await queueAgainWhere(
      tx,
      `integration_id = :integrationId AND (state = 'pending' OR ${IS_FAILED_END}
         OR state = 'failed' AND incident_id IN (SELECT id FROM incidents) AND NOT ${OUTDATED})`,
      { integrationId },
    );
  }

  /** For an integration that is being retired: gives up its queued deliveries, except closing notices. */
  async leaveOnlyEnds(tx: Transaction, integrationId: number): Promise<void> {
    await queueAgainWhere(tx, `integration_id = :integrationId AND ${IS_FAILED_END}`, { integrationId });
    await this.abandon(tx, integrationId, 'keep ends');
  }

  /** For an integration that is being deleted. */
  async abandon(tx: Transaction, integrationId: number, ends?: 'keep ends'): Promise<void> {
    await tx.query(
      `UPDATE deliveries SET due_at = NULL, state = CASE state WHEN 'pending' THEN 'failed' ELSE state END,
         detail = CASE state WHEN 'pending' THEN 'The integration was deleted or given another key.' ELSE detail END
       WHERE integration_id = $1 AND due_at IS NOT NULL ${ends ? `AND NOT ${IS_END}` : ''}`,
      [integrationId],
    );
  }

  /**
   * For an agent that is being erased: keeps its unsent closing notices, without their figures. Each waits for any
   * send of its incident that is under way, which could otherwise arrive later and reopen the alert.
   */
  async keepEnds(tx: Transaction, agentId: number): Promise<void> {
    await queueAgainWhere(tx, `agent_id = :agentId AND ${IS_FAILED_END}`, { agentId });
    await tx.query(
      `UPDATE deliveries SET agent_id = NULL, of_erased_agent = true, notice = (notice::jsonb - 'dimensions')::json,
         due_at = greatest(due_at, (
           SELECT max(leased_until) FROM deliveries AS earlier
           WHERE incident_id = deliveries.incident_id AND integration_id = deliveries.integration_id AND position < deliveries.position))
       WHERE agent_id = $1 AND state = 'pending' AND ${IS_END}`,
      [agentId],
    );
  }

  /** The notices that `keepEnds` kept name the agent, so they are deleted as soon as they are finished. */
  async forgetOfErasedAgents(): Promise<void> {
    await this.database.manager.delete(StoredDelivery, { of_erased_agent: true, state: Not('pending') });
  }

  /** Removes finished deliveries that are too old or too many, a batch at a time. */
  async sweep(): Promise<void> {
    await deleteInBatches(this.database, 'deliveries', `due_at IS NULL AND created_at < now() - ${KEPT_FOR}`);
    const overflows = await this.database.query<{ project_id: number; position: number }[]>(
      `SELECT project_id, position FROM (
         SELECT project_id, position, row_number() OVER (PARTITION BY project_id ORDER BY position DESC) AS age
         FROM deliveries) AS ranked
       WHERE age = ${KEPT_PER_PROJECT + 1}`,
    );
    for (const { project_id, position } of overflows) {
      const where = 'project_id = $1 AND position <= $2 AND due_at IS NULL';
      await deleteInBatches(this.database, 'deliveries', where, [project_id, position]);
    }
  }
}
