import { setTimeout as sleep } from 'node:timers/promises';
import type { IngestResult, Rejection } from '@agentdrift/contracts';
import { type ApiClient, ApiError } from './api-client.js';

const PATIENCE_MS = 60_000;
const RETRIED_STATUSES = [429, 502, 503, 504];

/**
 * Sends batches of traces, retrying while the server is busy or restarting. Retries are safe: a run sent twice counts
 * once.
 */
export class BatchSender {
  private reached = false;

  constructor(private readonly api: ApiClient) {}

  async send(traces: readonly string[]): Promise<IngestResult> {
    const body = `{"traces":[${traces.join(',')}]}`;
    for (const deadline = Date.now() + PATIENCE_MS; ;) {
      try {
        const result = await this.api.request<IngestResult>('POST', '/traces', body);
        this.reached = true;
        return result;
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        const { problem, askedWaitMs = 1000 } = error;
        if (problem?.rejected) return { accepted: 0, rejected: problem.rejected as Rejection[] };
        // A connection error is retried only if the server has answered before. Otherwise the address is probably
        // wrong.
        const isTransient = problem ? RETRIED_STATUSES.includes(problem.status) : this.reached;
        if (!isTransient || Date.now() > deadline) throw error;
        await sleep(askedWaitMs);
      }
    }
  }
}
