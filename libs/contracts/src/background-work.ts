import type { ServiceName } from './services.js';

/**
 * Every BullMQ queue, with the service that works on it. A job runs in one replica, however many there are. The names
 * are stored in Redis and label metrics, so they do not change. A service does not start without a worker for each.
 */
export const JOBS = {
  'body-sweep': 'api-gateway',
  'intake-sweep': 'fingerprinter',
  evaluation: 'detector',
  'history-sweep': 'api-gateway',
  'alert-sweep': 'alerter',
  replays: 'replay',
  'access-sweep': 'api-gateway',
  'erasure-sweep': 'api-gateway',
} as const satisfies Record<string, ServiceName>;
export type JobName = keyof typeof JOBS;

/**
 * Every loop, with the service that runs it. A loop runs in each replica, and some run only in a cluster. The names
 * label metrics and logs.
 */
export const LOOPS = {
  'recording that the door is open': 'ingest',
  'closing OTLP traces': 'fingerprinter',
  'capturing sessions': 'fingerprinter',
  'following the pipeline': 'detector',
  'looking at agents': 'detector',
  'measuring load': 'detector',
  'compacting arrivals': 'detector',
  'reviewing incidents': 'alerter',
  'passing on announcements': 'alerter',
  'delivering notices': 'alerter',
  'checking the lag': 'alerter',
  'forgetting what only served to end incidents': 'alerter',
  'scheduling replays': 'replay',
  'queueing replays': 'replay',
  erasing: 'api-gateway',
  'hashing stored text': 'api-gateway',
  'checking lag': 'api-gateway',
  'noting the encryption key in use': 'all',
} as const satisfies Record<string, ServiceName | 'all'>;

/** The platform adds a loop for each periodic job, and one for each topic that has an outbox. */
export type LoopName = keyof typeof LOOPS | `scheduling ${JobName}` | `relaying ${string}`;
