import type { Span } from './trace.js';

/**
 * How long a trace with a gap among its spans waits for them. An exporter sends every five seconds, so a span that ended
 * with its run is at most one batch behind.
 */
export const OTLP_GAP_WAIT_SECONDS = 6;

/** An OpenTelemetry span in this product's terms, on its way to becoming part of a run. */
export interface MappedSpan {
  trace_id: string;
  span_id: string;
  parent_id?: string;
  /** Unix microseconds; 0 if not recorded. */
  start: number;
  end: number;
  /** The first span of its process: it has no parent, or a remote one. */
  entry?: true;
  /** Stands for an agent's whole invocation. */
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
  /** When it came through the door, in Unix milliseconds. The first consumer that reads it sets this. */
  received_at?: number;
  /** Absent for a span that is not about AI, such as an HTTP request. */
  step?: Span;
}

/** An evaluation made after its run was sent. */
export interface LateScore {
  run_id: string;
  score: number;
}
