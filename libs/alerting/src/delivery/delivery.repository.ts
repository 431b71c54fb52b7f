import type { DeliveriesQuery, Delivery, Notice } from '@agentdrift/contracts';
import { Database, deleteInBatches, LeaseColumn, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { Integration } from '../routing/integration.repository.js';

const RETRY_FOR = `interval '24 hours'`;
const LEASE = new LeaseColumn('leased_until', 30);
const AT_ONCE_PER_INTEGRATION = 4;
const KEPT_FOR = `interval '30 days'`;
const KEPT_PER_PROJECT = 100_000;

/** Whether a newer notice of the same incident has gone, or is going, to the same integration as `delivery`. */
const OUTDATED = `EXISTS (
  SELECT FROM deliveries AS later WHERE later.incident_id = delivery.incident_id
    AND later.integration_id = delivery.integration_id AND later.position > delivery.position AND later.state <> 'skipped')`;
const IS_END = `(delivery.incident_id IS NOT NULL AND NOT delivery.page AND delivery.notice ->> 'reason' IS NOT NULL)`;
/** An end that was given up on, though the integration had been told of the incident and may still show it as open. */
const IS_LOST_END = `(delivery.state = 'failed' AND ${IS_END} AND EXISTS (
  SELECT FROM deliveries AS earlier WHERE earlier.incident_id = delivery.incident_id
    AND earlier.integration_id = delivery.integration_id AND earlier.state = 'delivered'))`;
const QUEUE_AGAIN = `(state, detail, due_at, give_up_at) = ('pending', NULL, now(), now() + ${RETRY_FOR})`;

export interface NewDelivery {
  projectId: number;
  agentId: number | null;
  integration: Pick<Integration, 'id' | 'name'> | null;
  notice: Notice;
  /** Why it is only logged, and not sent. */
  skipped?: string;
}

/** A delivery that this process may send, until its lease runs out. One that is `delivered` is due for a refresh. */
export interface ClaimedDelivery {
  id: string;
  project_id: number;
  integration_id: number;
  integration: string;
  state: 'pending' | 'delivered';
  attempts: number;
  notice: Notice;
  outdated: boolean;
  last_chance: boolean;
  /** When a person last asked for it to be sent again. */
  redelivered_at: Date | null;
}

export interface Settlement {
  state: 'pending' | 'delivered' | 'failed';
  detail?: string;
  /** When to send it again. */
  dueInMs?: number;
}

export type LoggedDelivery = Delivery & { integration_id: number | null; outdated: boolean };

type Times = 'created_at' | 'delivered_at' | 'next_attempt_at';
type Row = Omit<LoggedDelivery, Times> & Record<Times, Date | null>;

const LOGGED = `SELECT id, integration, integration_id, state, detail, attempts, created_at, delivered_at, notice,
  CASE WHEN state = 'pending' THEN due_at END AS next_attempt_at, ${OUTDATED} AS outdated FROM deliveries AS delivery`;

const logged = (row: Row): LoggedDelivery => ({
  ...row,
  created_at: row.created_at!.toISOString(),
  delivered_at: row.delivered_at?.toISOString() ?? null,
  next_attempt_at: row.next_attempt_at?.toISOString() ?? null,
});

/** The queue of notices to send, which is also their log. */
@Injectable()
export class DeliveryRepository {
  constructor(private readonly database: Database) {}

  /** Gives its id, or nothing if the integration already has this notice. A test is tried once. */
  async add(tx: Transaction, delivery: NewDelivery): Promise<string | undefined> {
    const { projectId, agentId, integration, notice, skipped } = delivery;
    const [added] = await tx.query<{ id: string }[]>(
      `INSERT INTO deliveries (project_id, agent_id, integration_id, integration, incident_id, notice_id, page, notice,
         detail, state, due_at, give_up_at)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9,
         ${skipped ? `'skipped', NULL` : `'pending', now()`}, ${notice.type === 'test' ? 'now()' : `now() + ${RETRY_FOR}`})
       ON CONFLICT DO NOTHING RETURNING id`,
      [
        projectId,
        agentId,
        integration?.id,
        integration?.name,
        notice.incident?.id,
        notice.id,
        notice.page,
        JSON.stringify(notice),
        skipped,
      ],
    );
    return added?.id;
  }

  /**
   * Leases what is due: for each integration a few at a time, pages first, so that a dead one takes no other's turn;
   * and of one incident only the oldest, so that its notices arrive in order.
   */
  async claim(limit: number): Promise<ClaimedDelivery[]> {
    const [claimed] = await this.database.query<[ClaimedDelivery[], number]>(
      `UPDATE deliveries AS delivery SET ${LEASE.take}, attempts = attempts + (state = 'pending')::integer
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
  async settle(claimed: ClaimedDelivery, { state, detail, dueInMs }: Settlement): Promise<void> {
    await this.database.query(
      `UPDATE deliveries SET state = $3, detail = $4, due_at = now() + $5 * interval '1 ms', leased_until = NULL,
         delivered_at = CASE WHEN state = 'pending' AND $3 = 'delivered' THEN now() ELSE delivered_at END
       WHERE id = $1 AND state = $2`,
      [claimed.id, claimed.state, state, detail, dueInMs],
    );
  }

  /** Ends the lease of one that is not to be sent after all. The attempt that its claim counted was never made. */
  async skip(tx: Transaction, { id }: ClaimedDelivery, detail: string): Promise<void> {
    await tx.query(
      `UPDATE deliveries SET (state, detail, due_at, leased_until, attempts) = ('skipped', $2, NULL, NULL, attempts - 1)
       WHERE id = $1 AND state = 'pending'`,
      [id, detail],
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
    await this.database.query(
      `UPDATE deliveries SET ${QUEUE_AGAIN}, redelivered_at = now() WHERE id = $1 AND integration_id IS NOT NULL`,
      [id],
    );
  }

  /** For an integration that has been mended: what waits for a retry goes now, as do lost ends and an open incident's failed notice. */
  async resume(tx: Transaction, integrationId: number): Promise<void> {
    await tx.query(
      `UPDATE deliveries AS delivery SET ${QUEUE_AGAIN} WHERE integration_id = $1
         AND (state = 'pending' OR ${IS_LOST_END}
           OR state = 'failed' AND incident_id IN (SELECT id FROM incidents) AND NOT ${OUTDATED})`,
      [integrationId],
    );
  }

  /** For an integration that is being retired: gives up all that waits for it, apart from the ends of incidents. */
  async leaveOnlyEnds(tx: Transaction, integrationId: number): Promise<void> {
    await tx.query(`UPDATE deliveries AS delivery SET ${QUEUE_AGAIN} WHERE integration_id = $1 AND ${IS_LOST_END}`, [
      integrationId,
    ]);
    await this.abandon(tx, integrationId, 'keep ends');
  }

  /** For an integration that is being deleted. */
  async abandon(tx: Transaction, integrationId: number, ends?: 'keep ends'): Promise<void> {
    await tx.query(
      `UPDATE deliveries AS delivery SET due_at = NULL, state = CASE state WHEN 'pending' THEN 'failed' ELSE state END,
         detail = CASE state WHEN 'pending' THEN 'The integration was deleted or given another key.' ELSE detail END
       WHERE integration_id = $1 AND due_at IS NOT NULL ${ends ? `AND NOT ${IS_END}` : ''}`,
      [integrationId],
    );
  }

  /**
   * For an agent that is being erased: its unsent ends outlive it, without their figures. Each waits for any send of its
   * incident that is under way, which could otherwise arrive later and reopen it.
   */
  async keepEnds(tx: Transaction, agentId: number): Promise<void> {
    await tx.query(`UPDATE deliveries AS delivery SET ${QUEUE_AGAIN} WHERE agent_id = $1 AND ${IS_LOST_END}`, [
      agentId,
    ]);
    await tx.query(
      `UPDATE deliveries AS delivery SET agent_id = NULL, of_erased_agent = true, notice = (notice::jsonb - 'dimensions')::json,
         due_at = greatest(due_at, (
           SELECT max(leased_until) FROM deliveries
           WHERE incident_id = delivery.incident_id AND integration_id = delivery.integration_id AND position < delivery.position))
       WHERE agent_id = $1 AND state = 'pending' AND ${IS_END}`,
      [agentId],
    );
  }

  /** They name the agent, so they leave the log as soon as they are finished. */
  async forgetOfErasedAgents(): Promise<void> {
    await this.database.query(`DELETE FROM deliveries WHERE of_erased_agent AND state <> 'pending'`);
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
