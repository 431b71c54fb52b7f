import { hash } from 'node:crypto';
import type { DeadLetterList, DeadMessage } from '@agentdrift/contracts';
import { type Binding, bindingOf, Database, deleteBatch, Keyring } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { type FindOptionsWhere, IsNull, MoreThanOrEqual, type Repository } from 'typeorm';
import { SEALED } from '../privacy/sealed-columns.js';
import { DeadLetterRow } from './dead-letter.entity.js';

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

/** A letter to store. Its value can be 32 MiB long, so it stays as bytes. */
export type NewDeadLetter = Omit<DeadLetter, 'value_base64'> & { value: Buffer };

/** Whose dead letters a caller sees. */
export interface LetterScope {
  projectId: number;
  includesUnowned: boolean;
}

type Where = FindOptionsWhere<DeadLetterRow>;

const inScope = ({ projectId, includesUnowned }: LetterScope, where: Where = {}): Where[] => [
  { ...where, project_id: projectId },
  ...(includesUnowned ? [{ ...where, project_id: IsNull() }] : []),
];

const binding = (projectId: number | null): Binding => bindingOf(SEALED.deadLetters, projectId ?? 0);

/** A multiple of three, so that the pieces' base64 joins without padding. */
const PIECE_BYTES = 48 * 1024;

/** The JSON of a `DeadLetter`, in pieces, so that a large value is never copied whole. */
function* asJson({ value, ...rest }: NewDeadLetter): Generator<string> {
  yield `${JSON.stringify(rest).slice(0, -1)},"value_base64":"`;
  for (let at = 0; at < value.length; at += PIECE_BYTES) yield value.toString('base64', at, at + PIECE_BYTES);
  yield '"}';
}

@Injectable()
export class DeadLetterRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  private get rows(): Repository<DeadLetterRow> {
    return this.database.getRepository(DeadLetterRow);
  }

  /** A message that is delivered again stays one letter, with its latest reason. */
  async store(letter: NewDeadLetter): Promise<void> {
    const { projectId, origin, sentAt, reason, value } = letter;
    const id = hash('sha256', `${projectId} ${origin} ${sentAt}`).slice(0, 16);
    const body = await this.keyring.sealPieces(binding(projectId), asJson(letter));
    await this.rows.upsert({ id, project_id: projectId, origin, reason, bytes: value.length, body }, ['id']);
  }

  /** Newest first. */
  async list(scope: LetterScope, limit: number, offset: number): Promise<DeadLetterList> {
    const [rows, total] = await this.rows.findAndCount({
      select: { id: true, origin: true, reason: true, bytes: true, created_at: true },
      where: inScope(scope),
      order: { created_at: 'DESC', id: 'ASC' },
      take: limit,
      skip: offset,
    });
    const dead_letters = rows.map(({ id, origin, reason, bytes, created_at }) => ({
      id,
      origin,
      reason,
      bytes,
      created_at: created_at.toISOString(),
    }));
    return { dead_letters, total };
  }

  /** Of all projects. */
  count(): Promise<number> {
    return this.rows.count();
  }

  countSince(projectId: number, time: Date): Promise<number> {
    return this.rows.countBy({ project_id: projectId, created_at: MoreThanOrEqual(time) });
  }

  async read(scope: LetterScope, id: string): Promise<DeadLetter | undefined> {
    const row = await this.rows.findOneBy(inScope(scope, { id }));
    if (!row) return undefined;
    return JSON.parse((await this.keyring.open(binding(row.project_id), row.body)).toString()) as DeadLetter;
  }

  /** Says whether there was such a letter. */
  async remove(scope: LetterScope, id: string): Promise<boolean> {
    const { affected } = await this.rows.createQueryBuilder().delete().where(inScope(scope, { id })).execute();
    return affected === 1;
  }

  forgetBefore(time: Date): Promise<boolean> {
    return deleteBatch(this.database, 'dead_letters', 'created_at < $1', [time]);
  }
}
