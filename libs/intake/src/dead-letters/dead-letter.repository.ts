import { hash } from 'node:crypto';
import type { DeadLetterList, DeadLetterView, DeadMessage } from '@agentdrift/contracts';
import { type Binding, bindingOf, Database, deleteBatch, Keyring } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { SEALED } from '../privacy/sealed-columns.js';

/** A message from the bus that could not be used. */
export interface DeadLetter extends DeadMessage {
  /** Null if the message does not show whose it is. */
  projectId: number | null;
  origin: string;
  /** Unix milliseconds. */
  sentAt: number;
  reason: string;
  /** Set when the value is one item, as JSON, of a message that a service wrote to this topic. */
  itemOf?: string;
}

/** Whose dead letters a caller sees. */
export interface LetterScope {
  projectId: number;
  includesUnowned: boolean;
}

const IN_SCOPE = '(project_id = $1 OR ($2 AND project_id IS NULL))';
const inScope = ({ projectId, includesUnowned }: LetterScope): unknown[] => [projectId, includesUnowned];

const binding = (projectId: number | null): Binding => bindingOf(SEALED.deadLetters, projectId ?? 0);

/** The value can be 40 MB long, and needs no escaping, so it is written straight into the bytes. */
function asJson({ value_base64, ...rest }: DeadLetter): Buffer {
  const head = `${JSON.stringify(rest).slice(0, -1)},"value_base64":"`;
  const json = Buffer.allocUnsafe(Buffer.byteLength(head) + value_base64.length + 2);
  const valueAt = json.write(head);
  json.write('"}', valueAt + json.write(value_base64, valueAt, 'latin1'));
  return json;
}

@Injectable()
export class DeadLetterRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** A message that is delivered again stays one letter, with its latest reason. */
  async store(letter: DeadLetter): Promise<void> {
    const { projectId, origin, sentAt, reason, value_base64 } = letter;
    await this.database.query(
      `INSERT INTO dead_letters (id, project_id, origin, reason, bytes, body) VALUES ($1, $2, $3, $4, $5, $6)
       ON CONFLICT (id) DO UPDATE SET reason = excluded.reason, bytes = excluded.bytes, body = excluded.body`,
      [
        hash('sha256', `${projectId} ${origin} ${sentAt}`).slice(0, 16),
        projectId,
        origin,
        reason,
        Buffer.byteLength(value_base64, 'base64'),
        await this.keyring.seal(binding(projectId), asJson(letter)),
      ],
    );
  }

  /** Newest first. */
  async list(scope: LetterScope, limit: number, offset: number): Promise<DeadLetterList> {
    const rows = await this.database.query<(Omit<DeadLetterView, 'created_at'> & { created_at: Date })[]>(
      `SELECT id, origin, reason, bytes, created_at FROM dead_letters WHERE ${IN_SCOPE}
       ORDER BY created_at DESC, id LIMIT $3 OFFSET $4`,
      [...inScope(scope), limit, offset],
    );
    const [{ total }] = await this.database.query<[{ total: number }]>(
      `SELECT count(*) AS total FROM dead_letters WHERE ${IN_SCOPE}`,
      inScope(scope),
    );
    return { dead_letters: rows.map((row) => ({ ...row, created_at: row.created_at.toISOString() })), total };
  }

  async countSince(projectId: number, time: Date): Promise<number> {
    const sql = 'SELECT count(*) AS letters FROM dead_letters WHERE project_id = $1 AND created_at >= $2';
    const [{ letters }] = await this.database.query<[{ letters: number }]>(sql, [projectId, time]);
    return letters;
  }

  async read(scope: LetterScope, id: string): Promise<DeadLetter | undefined> {
    const [row] = await this.database.query<{ project_id: number | null; body: Buffer }[]>(
      `SELECT project_id, body FROM dead_letters WHERE ${IN_SCOPE} AND id = $3`,
      [...inScope(scope), id],
    );
    return row && (JSON.parse((await this.keyring.open(binding(row.project_id), row.body)).toString()) as DeadLetter);
  }

  /** Says whether there was such a letter. */
  async remove(scope: LetterScope, id: string): Promise<boolean> {
    const sql = `DELETE FROM dead_letters WHERE ${IN_SCOPE} AND id = $3`;
    const [, removed] = await this.database.query<[unknown, number]>(sql, [...inScope(scope), id]);
    return removed > 0;
  }

  forgetBefore(time: Date): Promise<boolean> {
    return deleteBatch(this.database, 'dead_letters', 'created_at < $1', [time]);
  }
}
