import type { Notice } from './alerts.js';
import type { Fingerprint } from './fingerprint.js';
import type { MappedSpan } from './otlp.js';
import type { Trace } from './trace.js';
import type { Verdict } from './verdict.js';

export interface Topic<Item> {
  name: string;
  /**
   * A sealed topic's messages are compressed, encrypted batches of items. Other topics carry one JSON item per message.
   */
  sealed: boolean;
  /** Items of one project with the same key keep their order. With no key, they spread over all partitions. */
  key?: (item: Item) => string;
}

/** A fingerprint that has not yet been stored and added to its agent's summaries. */
export interface FingerprintedRun {
  fingerprint: Fingerprint;
  /** The block that holds the run's body. */
  block_id: number;
  /** A higher revision replaces a lower one; the same revision sent again changes nothing. */
  revision: number;
  /** False for a run that is stored and listed, but kept out of every statistic. */
  counted: boolean;
}

/** A message on `fingerprints`. Times are Unix milliseconds. */
export interface ReceivedRun extends FingerprintedRun {
  /** When the run was ingested. Messages from earlier releases lack it, and the message's timestamp is used instead. */
  received_at?: number;
  /**
   * The start time that the sender gave, or null for none. Set only when the fingerprint's `started_at` differs from
   * it.
   */
  stated_start?: number | null;
}

export const RAW_TRACES: Topic<Trace> = { name: 'traces.raw', sealed: true };

/** A trace's spans keep their order, so that a root does not overtake its children. */
export const OTLP_SPANS: Topic<MappedSpan> = { name: 'traces.otlp', sealed: true, key: (span) => span.trace_id };

export const FINGERPRINTS: Topic<ReceivedRun> = {
  name: 'fingerprints',
  sealed: true,
  key: (run) => run.fingerprint.agent,
};

/** A message that a producer wrote to `traces.raw` and that holds no usable trace. */
export interface DeadTrace {
  /** Topic, partition and offset. */
  origin: string;
  reason: string;
  /** Both are left out of a very large message. */
  headers?: Record<string, string>;
  value_base64?: string;
}

export const DEAD_TRACES: Topic<DeadTrace> = { name: 'traces.dead', sealed: true };

export const VERDICTS: Topic<Verdict> = { name: 'drift.verdicts', sealed: false, key: (verdict) => verdict.agent };

export const ALERTS: Topic<Notice> = { name: 'alerts', sealed: false, key: (notice) => notice.agent ?? '' };

export const TOPICS: readonly Topic<never>[] = [RAW_TRACES, OTLP_SPANS, DEAD_TRACES, FINGERPRINTS, VERDICTS, ALERTS];
