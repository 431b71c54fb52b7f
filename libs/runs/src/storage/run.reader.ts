import type { Fingerprint, FingerprintedRun } from '@agentdrift/contracts';
import type { Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { type PagedQuery, type RunPosition, type RunQuery, RunStore } from './run-store.js';

export type RunStub = RunPosition & Pick<Fingerprint, 'eval_score' | 'latency_ms'> & Pick<FingerprintedRun, 'block_id'>;

/** What other features may read of the stored runs. */
@Injectable()
export class RunReader {
  constructor(private readonly store: RunStore) {}

  async find(projectId: number, runId: string): Promise<FingerprintedRun | undefined> {
    return (await this.store.get(projectId, [runId]))[0];
  }

  list(query: RunQuery, tx?: Transaction): Promise<FingerprintedRun[]> {
    return this.store.list(query, tx);
  }

  /** The latest runs that count, oldest first. */
  async latest(query: Omit<RunQuery, 'order' | 'countedOnly'>, tx?: Transaction): Promise<Fingerprint[]> {
    const runs = await this.list({ ...query, order: 'newest', countedOnly: true }, tx);
    return runs.map(({ fingerprint }) => fingerprint).reverse();
  }

  /** Every run that the query matches, oldest first, in pages of at most `limit`. */
  pages(query: PagedQuery, tx?: Transaction): AsyncGenerator<FingerprintedRun[]> {
    return this.store.pages(query, tx);
  }

  /** The same with few fields, for a reader that goes on to their bodies. */
  async *stubs(query: PagedQuery): AsyncGenerator<RunStub[]> {
    for await (const page of this.store.pages(query)) {
      yield page.map(({ block_id, fingerprint: { run_id, started_at, eval_score, latency_ms } }) => {
        return { run_id, started_at, eval_score, latency_ms, block_id };
      });
    }
  }
}
