export { Jobs } from './background/jobs.js';
export { Loop, Loops } from './background/loops.js';
export { daysAgo, type Drain, Sweeps } from './background/sweeps.js';
export {
  type Batch,
  Bus,
  type ForeignMessage,
  itemsByProject,
  type Offsets,
  type Parcel,
  type Publisher,
  Subscribe,
} from './bus/bus.js';
export { EnvelopeCodec } from './bus/envelope.js';
export { createKafka } from './bus/kafka-client.js';
export { readLags, retention } from './bus/kafka-lag.js';
export { deleteFromOutbox, lockInOutbox, replaceInOutbox } from './bus/outbox-edits.js';
export { OutboxRelay } from './bus/outbox-relay.js';
export { type OutboxQueue, OutboxRepository } from './bus/outbox.repository.js';
export { DeliveryCancelled, type Piece, RetryingDelivery, type Safeguards } from './bus/retrying-delivery.js';
export { DeadLetterSink } from './bus/safeguards.js';
export { type Backoff, backoffMs } from './concurrency/backoff.js';
export { answerWithin, withDeadline } from './concurrency/deadline.js';
export { FairQueue } from './concurrency/fair-queue.js';
export { mayBeCausedByMessage } from './concurrency/outage.js';
export { Config, type EnvironmentVariables, type KafkaSettings, SETTING_NAMES } from './config.js';
export { numberArray, textArray } from './database/binary-arrays.js';
export { Database, type Transaction } from './database/database.js';
export { deleteBatch, deleteInBatches, ROWS_PER_DELETE } from './database/delete-batch.js';
export { LeaseColumn } from './database/lease.js';
export { PLATFORM_TABLES } from './database/platform-tables.js';
export { EncryptionKeyRepository, noteKeyInUse } from './encryption/encryption-keys.js';
export { KEY_HEARTBEAT_MS } from './encryption/key-heartbeat.js';
export { type Binding, Keyring, MissingKeyError } from './encryption/keyring.js';
export { bindingOf, sealedColumn, type SealedColumns } from './encryption/sealed-column.js';
export { readBody } from './http/body.js';
export { API_ROOT, Endpoint, ENDPOINT_KEY, type EndpointSpec, StreamedBody } from './http/endpoint.js';
export { asProblem, outage, Problem, sendProblem } from './http/problem.js';
export { DataFolder } from './local/data-folder.js';
export { MIN_MAJOR } from './local/postgres-programs.js';
export { PrivatePostgres } from './local/private-postgres.js';
export { migrate } from './migrate.js';
export { Outbound, OutboundRefused } from './outbound/outbound.js';
export { proxiedFetch } from './outbound/proxied-fetch.js';
export { type RunningPlatform, type Service, startPlatform } from './start.js';
export { lagAlarm } from './telemetry/lag-alarm.js';
export { log } from './telemetry/log.js';
export { gauge, METRICS } from './telemetry/metrics.js';
