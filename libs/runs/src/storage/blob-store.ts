/** What is known of a block without its key. */
export interface BlockHeader {
  id: number;
  /** The run or OTLP trace that each of its lines belongs to, in order. */
  runIds: string[];
  /** Its lines are OTLP spans that wait to be assembled, rather than runs' bodies. */
  holdsSpans: boolean;
}

export interface Block extends BlockHeader {
  /** Encrypted. */
  body: Buffer;
}

export type BlockContent = Pick<Block, 'runIds' | 'body'>;

/**
 * Holds encrypted blocks, and never opens one: their format, sealing and rewriting are in `BlockRepository`. A write is
 * durable when its call resolves. Every adapter has to pass `test/blob-store.contract.ts`.
 */
export abstract class BlobStore {
  /** Gives the block's id, which is higher than that of any block that was stored before the call. */
  abstract put(projectId: number, block: Omit<Block, 'id'>): Promise<number>;

  /** Those of the blocks that exist in the project, in the order of their ids. */
  abstract get(projectId: number, ids: readonly number[]): Promise<Block[]>;

  /** The project's next blocks, in the order of their ids. */
  abstract list(projectId: number, afterId: number, limit: number): Promise<BlockHeader[]>;

  /**
   * Replaces a block's content with what `change` gives, or removes the block if that is null. No concurrent update is
   * lost. It does nothing if the block is gone.
   */
  abstract update(projectId: number, id: number, change: (block: Block) => Promise<BlockContent | null>): Promise<void>;

  /** Removes some of the project's blocks: any, or those stored before a time. Says whether more may be left. */
  abstract remove(projectId: number, storedBefore?: Date): Promise<boolean>;

  /** Removes some of every project's blocks of spans that were stored before the time. Says whether more may be left. */
  abstract removeSpans(storedBefore: Date): Promise<boolean>;
}
