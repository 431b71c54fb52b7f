import type { Span } from './trace.js';

/**
 * How long to wait for a missing span before its run is built without it. OpenTelemetry exporters send every five
 * seconds by default, so a span that ended with its run arrives at most one batch later.
 */
export const OTLP_GAP_WAIT_SECONDS = 6;

/** An OpenTelemetry span translated into this product's fields, before it is assembled into a run. */
export interface MappedSpan {
  trace_id: string;
  span_id: string;
  parent_id?: string;
  /** Unix microseconds; 0 if not recorded. */
  start: number;
  end: number;
  /** The span is the root within its process: it has no parent, or a remote one. */
  entry?: true;
  /** The span covers one whole invocation of an agent. */
  invocation?: true;
  failed?: true;
  service: string;
  agent?: string;
  conversation_id?: string;
  user_id?: string;
  versions?: Record<string, string>;
  resource_versions?: Record<string, string>;
  metadata?: Record<string, unknown>;
  scores?: number[];
  response_id?: string;
  /** When the span was ingested, in Unix milliseconds. The first consumer that reads it sets this. */
  received_at?: number;
  /** Absent for a span that is not about AI, such as an HTTP request. */
  step?: Span;
}

/** An evaluation made after its run was sent. */
export interface LateScore {
  run_id: string;
  score: number;
}
