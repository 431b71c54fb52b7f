import type { IntegrationType, Target } from '@agentdrift/contracts';
import { bindingOf, Database, Keyring, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { SEALED } from '../privacy/sealed-columns.js';

export interface Integration {
  id: number;
  name: string;
  type: IntegrationType;
  destination: string;
  disabled: boolean;
  /** How its latest attempt failed. Null after a success, and after it is saved again. */
  failure: string | null;
  created_at: Date;
}

/** A webhook also signs with the secret that it had before, until the time given in Unix milliseconds. */
export type StoredTarget = Target & { previous?: { secret: string; until: number } };

const COLUMNS = 'id, name, type, destination, disabled, failure, created_at';

const destinationOf = (target: Target): string =>
  target.type === 'email' ? target.to.join(', ') : new URL(target.url).host;

@Injectable()
export class IntegrationRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  list(projectId: number, tx: Transaction = this.database.manager): Promise<Integration[]> {
    return tx.query(`SELECT ${COLUMNS} FROM integrations WHERE project_id = $1 AND name IS NOT NULL ORDER BY name`, [
      projectId,
    ]);
  }

  async target(id: number, tx: Transaction = this.database.manager): Promise<StoredTarget | undefined> {
    const sql = 'SELECT project_id, body FROM integrations WHERE id = $1';
    const [row] = await tx.query<{ project_id: number; body: Buffer }[]>(sql, [id]);
    return (
      row &&
      (JSON.parse(
        String(await this.keyring.open(bindingOf(SEALED.integrations, row.project_id), row.body)),
      ) as StoredTarget)
    );
  }

  /** Saving one again also enables it, and ends its pause. */
  async save(tx: Transaction, projectId: number, name: string, target: StoredTarget): Promise<Integration> {
    const body = await this.keyring.seal(bindingOf(SEALED.integrations, projectId), JSON.stringify(target));
    const [saved] = await tx.query<[Integration]>(
      `INSERT INTO integrations (project_id, name, type, destination, body) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (project_id, name) DO UPDATE SET (destination, body, disabled, paused_until, failure) = ($4, $5, false, NULL, NULL)
       RETURNING ${COLUMNS}`,
      [projectId, name, target.type, destinationOf(target), body],
    );
    return saved;
  }

  async remove(tx: Transaction, id: number): Promise<void> {
    await tx.query('DELETE FROM integrations WHERE id = $1', [id]);
  }

  /** Frees its name and takes it out of use. What is already queued for it is still sent. */
  async retire(tx: Transaction, id: number): Promise<void> {
    await tx.query('UPDATE integrations SET name = NULL, disabled = true WHERE id = $1', [id]);
  }

  /** Removes the retired ones, with their secrets, once nothing more is to be sent to them. */
  async forgetRetired(): Promise<void> {
    await this.database.query(
      `DELETE FROM integrations WHERE name IS NULL
         AND NOT EXISTS (SELECT FROM deliveries WHERE integration_id = integrations.id AND due_at IS NOT NULL)`,
    );
  }

  async noteAttempt(id: number, failure: string | null): Promise<void> {
    const sql = 'UPDATE integrations SET failure = $2 WHERE id = $1 AND failure IS DISTINCT FROM $2';
    await this.database.query(sql, [id, failure]);
  }

  async disable(id: number): Promise<void> {
    await this.database.query('UPDATE integrations SET disabled = true WHERE id = $1', [id]);
  }

  /** Holds back all of its deliveries. */
  async pause(id: number, ms: number): Promise<void> {
    await this.database.query(
      `UPDATE integrations SET paused_until = greatest(paused_until, now() + $2 * interval '1 ms') WHERE id = $1`,
      [id, ms],
    );
  }

  /** The agents whose `alert_integrations` name it. */
  async agentsUsing(tx: Transaction, projectId: number, name: string): Promise<string[]> {
    const agents = await tx.query<{ name: string }[]>(
      `SELECT name FROM agents WHERE project_id = $1 AND (settings -> 'alert_integrations')::jsonb ? $2 ORDER BY name`,
      [projectId, name],
    );
    return agents.map((agent) => agent.name);
  }
}
