import { z } from 'zod';
import { noticeSchema } from './alerts.js';
import { fingerprintSchema } from './fingerprint.js';
import { mappedSpanSchema } from './otlp.js';
import type { ServiceName } from './services.js';
import { traceSchema } from './trace.js';
import { verdictSchema } from './verdict.js';

export interface Topic<Item> {
  name: string;
  /**
   * One item. It gives the item's type, and tests hold `../examples` to it. The bus does not apply it: a subscriber
   * gets items only from messages that a service sealed or signed, and what producers write is validated on admission.
   */
  schema: z.ZodType;
  /** The service that has to take it. A topic with none is for readers outside Agent Drift. */
  subscriber?: ServiceName;
  /**
   * A sealed topic's messages are compressed, encrypted batches of items. Other topics carry one JSON item per message.
   */
  sealed: boolean;
  /** Its items hold prompts and answers, so it is costly to keep many of them waiting in memory. */
  largeItems?: boolean;
  /** Items of one project with the same key keep their order. With no key, they spread over all partitions. */
  key?: (item: Item) => string;
}

const defineTopic = <Item>(topic: Topic<Item> & { schema: z.ZodType<Item> }): Topic<Item> => topic;

const fingerprintedRunSchema = z.object({
  fingerprint: fingerprintSchema,
  block_id: z.number().int().describe("The block that holds the run's body"),
  revision: z.number().int().describe('A higher one replaces a lower one; the same one sent again changes nothing'),
  counted: z.boolean().describe('False for a run that is stored and listed, but kept out of every statistic'),
});
/** A fingerprint that has not yet been stored and added to its agent's summaries. */
export type FingerprintedRun = z.infer<typeof fingerprintedRunSchema>;

const receivedRunSchema = fingerprintedRunSchema.extend({
  received_at: z
    .number()
    .optional()
    .describe("When the run was ingested. Earlier releases left it out, and the message's timestamp is used instead"),
  stated_start: z
    .number()
    .nullish()
    .describe("The start that the sender gave, or null for none. Set only when the fingerprint's `started_at` differs"),
});
/** A fingerprint with the times of its ingestion, which are Unix milliseconds. */
export type ReceivedRun = z.infer<typeof receivedRunSchema>;

/** Earlier releases wrote no conversation or user id. The subscriber reads those from the fingerprint's metadata. */
const publishedRunSchema = receivedRunSchema.extend({
  fingerprint: fingerprintSchema.partial({ conversation_id: true, user_id: true }),
});
/** An item of `fingerprints`. */
export type PublishedRun = z.infer<typeof publishedRunSchema>;

const deadTraceSchema = z.object({
  origin: z.string().describe('Topic, partition and offset'),
  reason: z.string(),
  headers: z.record(z.string(), z.string()).optional().describe('Left out of a very large message, as is the value'),
  value_base64: z.string().optional(),
});

export const RAW_TRACES = defineTopic({
  name: 'traces.raw',
  schema: traceSchema,
  subscriber: 'fingerprinter',
  sealed: true,
  largeItems: true,
});

/** A trace's spans keep their order, so that a root does not overtake its children. */
export const OTLP_SPANS = defineTopic({
  name: 'traces.otlp',
  schema: mappedSpanSchema,
  subscriber: 'fingerprinter',
  sealed: true,
  largeItems: true,
  key: (span) => span.trace_id,
});

/** A copy of each dead letter. */
export const DEAD_TRACES = defineTopic({ name: 'traces.dead', schema: deadTraceSchema, sealed: true });

export const FINGERPRINTS = defineTopic({
  name: 'fingerprints',
  schema: publishedRunSchema,
  subscriber: 'detector',
  sealed: true,
  key: (run) => run.fingerprint.agent,
});

export const VERDICTS = defineTopic({
  name: 'drift.verdicts',
  schema: verdictSchema,
  subscriber: 'alerter',
  sealed: false,
  key: (verdict) => verdict.agent,
});

export const ALERTS = defineTopic({
  name: 'alerts',
  schema: noticeSchema,
  sealed: false,
  key: (notice) => notice.agent ?? '',
});

export const TOPICS: readonly Topic<never>[] = [RAW_TRACES, OTLP_SPANS, DEAD_TRACES, FINGERPRINTS, VERDICTS, ALERTS];
