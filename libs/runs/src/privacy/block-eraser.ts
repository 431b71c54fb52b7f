import { type MappedSpan, storedPair, type Trace } from '@agentdrift/contracts';
import { bindingOf, Database, Keyring, MissingKeyError, textArray } from '@agentdrift/platform';
import {
  type Cursor,
  erasedId,
  type Erasure,
  ErasureRepository,
  nextCursor,
  targetsAmongSql,
  tombstoneOf,
} from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { SEALED } from './sealed-columns.js';

const BLOCKS_OPENED_AT_ONCE = 50;
const BLOCKS_CHECKED_AT_ONCE = 200;

interface Block {
  id: number;
  holds_spans: boolean;
  run_ids: string[];
  body: Buffer;
}

const cameAsSpans = (line: string): boolean => 'mapped_spans' in (JSON.parse(line) as object);

/** The JSON of every trace or span of the subject has one of these in it, so that the others need not be parsed. */
function searchTerms({ subject, hash }: Erasure): string[] {
  const [, id] = erasedId(subject) ?? [];
  const terms = id === undefined ? [] : [id, hash(id)];
  if (subject.kind === 'metadata') terms.push(subject.value, storedPair(subject.key, subject.value, hash)[1]);
  if (subject.kind === 'agent') terms.push(subject.agent);
  return [...new Set(terms)].map((term) => JSON.stringify(term).slice(1, -1));
}

/** Erases from the encrypted bodies. Each method does one batch, and gives the cursor of the next, or undefined after the last. */
@Injectable()
export class BlockEraser {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly erasures: ErasureRepository,
  ) {}

  /**
   * Reads every block, since a fingerprint has only some of its run's metadata, and a copy left by redelivery has no row.
   * An agent's traces are removed there and then: their ids may also be those of another agent's runs.
   */
  async searchBlocks(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const blocks = await this.database.query<Block[]>(
      `SELECT * FROM trace_blocks WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT ${BLOCKS_OPENED_AT_ONCE}`,
      [erasure.projectId, after ?? 0],
    );
    const [tombstone, terms] = [tombstoneOf(erasure), searchTerms(erasure)];
    const mayHold = (text: Buffer | string): boolean => terms.some((term) => text.includes(term));
    for (const block of blocks) {
      const content = await this.open(erasure.projectId, block);
      if (!content || !mayHold(content)) continue;
      const isErased = (line: string): boolean => {
        if (!mayHold(line)) return false;
        const parsed = JSON.parse(line) as Trace & { mapped_spans: MappedSpan[] };
        return block.holds_spans ? tombstone.coversSpans(parsed.mapped_spans, 0) : tombstone.covers(parsed, 0);
      };
      const lines = content.toString().split('\n');
      const places = [...lines.keys()].filter((at) => isErased(lines[at]!));
      const idsAt = (some: number[]): string[] => some.map((at) => block.run_ids[at]!);
      const found = idsAt(places);
      await this.erasures.addTraces(erasure, idsAt(places.filter((at) => cameAsSpans(lines[at]!))));
      if (block.holds_spans) continue;
      if (erasure.subject.kind !== 'agent') await this.erasures.addRuns(erasure, found);
      else if (found.length > 0) await this.rewrite(erasure.projectId, block.id, (_runId, line) => isErased(line));
    }
    return nextCursor(blocks, BLOCKS_OPENED_AT_ONCE);
  }

  /** Removes what the erasure has found from every block that lists it. */
  async purgeBlocks(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const blocks = await this.database.query<{ id: number; erased: string[] }[]>(
      `SELECT id, ${targetsAmongSql('$3', 'holds_spans', 'run_ids')} AS erased
       FROM trace_blocks WHERE project_id = $1 AND id > $2 ORDER BY id LIMIT ${BLOCKS_CHECKED_AT_ONCE}`,
      [erasure.projectId, after ?? 0, erasure.id],
    );
    for (const { id, erased } of blocks) {
      const runIds = new Set(erased);
      if (runIds.size > 0) await this.rewrite(erasure.projectId, id, (runId) => runIds.has(runId));
    }
    return nextCursor(blocks, BLOCKS_CHECKED_AT_ONCE);
  }

  /** Gives undefined for a damaged block. Nobody can read it, and it must not hold up an erasure for ever. */
  private open(projectId: number, { body }: Block): Promise<Buffer | undefined> {
    return this.keyring
      .open(bindingOf(SEALED.blocks, projectId), body)
      .catch((error: unknown) => (error instanceof MissingKeyError ? Promise.reject(error) : undefined));
  }

  private rewrite(projectId: number, id: number, isErased: (runId: string, line: string) => boolean): Promise<void> {
    return this.database.transaction(async (tx) => {
      const [block] = await tx.query<Block[]>('SELECT * FROM trace_blocks WHERE id = $1 FOR UPDATE', [id]);
      if (!block) return;
      const lines = (await this.open(projectId, block))?.toString().split('\n') ?? [];
      const kept = lines
        .map((line, at) => ({ line, runId: block.run_ids[at]! }))
        .filter(({ runId, line }) => !isErased(runId, line));
      if (kept.length === 0) return tx.query('DELETE FROM trace_blocks WHERE id = $1', [id]);
      await tx.query('UPDATE trace_blocks SET run_ids = $2, body = $3 WHERE id = $1', [
        id,
        textArray(kept.map(({ runId }) => runId)),
        await this.keyring.seal(bindingOf(SEALED.blocks, projectId), kept.map(({ line }) => line).join('\n')),
      ]);
    });
  }
}
