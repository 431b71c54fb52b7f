import type { Target } from '@agentdrift/contracts';
import { bindingOf, Database, Keyring, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { type FindOptionsWhere, IsNull, Not, Raw } from 'typeorm';
import { SEALED } from '../privacy/sealed-columns.js';
import { StoredIntegration } from './integration.entity.js';

const LISTED = { id: true, name: true, type: true, destination: true, disabled: true, failure: true, created_at: true };

/** An integration that is not retired, without its secrets. */
export type Integration = Pick<StoredIntegration, keyof typeof LISTED> & { name: string };

/** A webhook also signs with the secret that it had before, until the time given in Unix milliseconds. */
export type StoredTarget = Target & { previous?: { secret: string; until: number } };

const destinationOf = (target: Target): string =>
  target.type === 'email' ? target.to.join(', ') : new URL(target.url).host;

@Injectable()
export class IntegrationRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  list(projectId: number, tx: Transaction = this.database.manager): Promise<Integration[]> {
    return this.find(tx, { project_id: projectId, name: Not(IsNull()) });
  }

  async target(id: number, tx: Transaction = this.database.manager): Promise<StoredTarget | undefined> {
    const row = await tx.findOneBy(StoredIntegration, { id });
    if (!row) return undefined;
    const json = await this.keyring.open(bindingOf(SEALED.integrations, row.project_id), row.body);
    return JSON.parse(String(json)) as StoredTarget;
  }

  /** Saving one again also enables it, and ends its pause. */
  async save(tx: Transaction, projectId: number, name: string, target: StoredTarget): Promise<Integration> {
    const body = await this.keyring.seal(bindingOf(SEALED.integrations, projectId), JSON.stringify(target));
    const key = { project_id: projectId, name };
    const healthy = { disabled: false, paused_until: null, failure: null };
    const row = { ...key, ...healthy, type: target.type, destination: destinationOf(target), body };
    await tx.upsert(StoredIntegration, row, ['project_id', 'name']);
    return (await this.find(tx, key))[0]!;
  }

  async remove(tx: Transaction, id: number): Promise<void> {
    await tx.delete(StoredIntegration, { id });
  }

  /** Frees its name and takes it out of use. What is already queued for it is still sent. */
  async retire(tx: Transaction, id: number): Promise<void> {
    await tx.update(StoredIntegration, { id }, { name: null, disabled: true });
  }

  /** Removes the retired ones, with their secrets, once nothing more is to be sent to them. */
  async forgetRetired(): Promise<void> {
    await this.database.query(
      `DELETE FROM integrations WHERE name IS NULL
         AND NOT EXISTS (SELECT FROM deliveries WHERE integration_id = integrations.id AND due_at IS NOT NULL)`,
    );
  }

  /** Every delivery calls this, so the row is written only if `failure` has changed. */
  async noteAttempt(id: number, failure: string | null): Promise<void> {
    const changed = Raw((column) => `${column} IS DISTINCT FROM :failure`, { failure });
    await this.database.manager.update(StoredIntegration, { id, failure: changed }, { failure });
  }

  async disable(id: number): Promise<void> {
    await this.database.manager.update(StoredIntegration, { id }, { disabled: true });
  }

  /** Delays all of its deliveries. A longer pause that is already set stays. */
  async pause(id: number, ms: number): Promise<void> {
    await this.database
      .createQueryBuilder()
      .update(StoredIntegration, { paused_until: () => `greatest(paused_until, now() + :ms * interval '1 ms')` })
      .where({ id })
      .setParameters({ ms })
      .execute();
  }

  /** The agents whose `alert_integrations` name it. */
  async agentsUsing(tx: Transaction, projectId: number, name: string): Promise<string[]> {
    const agents = await tx.query<{ name: string }[]>(
      `SELECT name FROM agents WHERE project_id = $1 AND (settings -> 'alert_integrations')::jsonb ? $2 ORDER BY name`,
      [projectId, name],
    );
    return agents.map((agent) => agent.name);
  }

  private find(tx: Transaction, where: FindOptionsWhere<StoredIntegration>): Promise<Integration[]> {
    return tx.find(StoredIntegration, { select: LISTED, where, order: { name: 'ASC' } }) as Promise<Integration[]>;
  }
}
