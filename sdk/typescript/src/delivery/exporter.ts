export interface EncodedTrace {
  runId: string;
  /** One trace in the wire format. */
  json: string;
  bytes: number;
}

export interface Refusal {
  count: number;
  reason: string;
}

export interface Exporter {
  /** Delivers a batch, and resolves with what was permanently rejected. Reject to have the batch retried later. */
  export(traces: readonly EncodedTrace[]): Promise<Refusal | void> | Refusal | void;
  /** Blocks until the batch is delivered, when the process is ending and no promise would settle. */
  exportSync?(traces: readonly EncodedTrace[], timeoutMs: number): boolean;
  shutdown?(): Promise<void> | void;
  /** The most that one batch may hold. A single trace that is larger goes without its text. Default: 4 MiB. */
  maxBatchBytes?: number;
}

/** The receiver asked for a retry after a given delay. */
export class RetryLater extends Error {
  constructor(
    message: string,
    readonly afterMs: number,
  ) {
    super(message);
  }
}
