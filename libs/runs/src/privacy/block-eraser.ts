import { storedPair } from '@agentdrift/contracts';
import { type Cursor, erasedId, type Erasure, ErasureRepository, nextCursor, tombstoneOf } from '@agentdrift/privacy';
import { Injectable } from '@nestjs/common';
import { BlobStore } from '../storage/blob-store.js';
import { type BlockLine, BlockRepository, linesOf } from '../storage/block.repository.js';

const BLOCKS_AT_ONCE = 50;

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
    private readonly blobs: BlobStore,
    private readonly blocks: BlockRepository,
    private readonly erasures: ErasureRepository,
  ) {}

  /**
   * Reads every block, since a fingerprint has only some of its run's metadata, and a copy left by redelivery has no row.
   * An agent's traces are removed there and then: their ids may also be those of another agent's runs.
   */
  async searchBlocks(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const { projectId, subject } = erasure;
    const headers = await this.blobs.list(projectId, Number(after ?? 0), BLOCKS_AT_ONCE);
    const [tombstone, terms] = [tombstoneOf(erasure), searchTerms(erasure)];
    const mayHold = (text: Buffer | string): boolean => terms.some((term) => text.includes(term));
    for (const block of await this.blobs.get(
      projectId,
      headers.map(({ id }) => id),
    )) {
      const content = await this.blocks.openUnlessDamaged(projectId, block);
      if (!content || !mayHold(content)) continue;
      const parseIfErased = (json: string): BlockLine | undefined => {
        if (!mayHold(json)) return undefined;
        const line = JSON.parse(json) as BlockLine;
        const isErased = block.holdsSpans ? tombstone.coversSpans(line.mapped_spans!, 0) : tombstone.covers(line, 0);
        return isErased ? line : undefined;
      };
      const erased = linesOf(content).map(parseIfErased);
      await this.erasures.addTraces(
        erasure,
        block.runIds.filter((_, at) => erased[at]?.mapped_spans),
      );
      const found = block.runIds.filter((_, at) => erased[at]);
      if (block.holdsSpans || found.length === 0) continue;
      if (subject.kind !== 'agent') await this.erasures.addRuns(erasure, found);
      else await this.blocks.removeLines(projectId, block.id, (_runId, json) => parseIfErased(json) !== undefined);
    }
    return nextCursor(headers, BLOCKS_AT_ONCE);
  }

  /** Removes what the erasure has found from every block that lists it. */
  async purgeBlocks(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    const headers = await this.blobs.list(erasure.projectId, Number(after ?? 0), BLOCKS_AT_ONCE);
    for (const kind of ['runs', 'traces'] as const) {
      const blocks = headers.filter(({ holdsSpans }) => holdsSpans === (kind === 'traces'));
      const erased = await this.erasures.targetsAmong(
        erasure,
        blocks.flatMap(({ runIds }) => runIds),
        kind,
      );
      const isErased = (runId: string): boolean => erased.has(runId);
      for (const { id, runIds } of blocks)
        if (runIds.some(isErased)) await this.blocks.removeLines(erasure.projectId, id, isErased);
    }
    return nextCursor(headers, BLOCKS_AT_ONCE);
  }
}
