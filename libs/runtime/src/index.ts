export { AuditRecorder } from './access/audit-recorder.js';
export { Authenticator } from './access/authenticator.js';
export { BrowserCookies } from './access/browser-cookies.js';
export { CALLBACK_PATH, type Challenge, IdentityProvider, ProviderUnavailable } from './access/identity-provider.js';
export type { Identity } from './access/identity.js';
export { Caller, may, type Principal } from './access/principal.js';
export { RateLimits } from './access/rate-limits.js';
export { SignIns } from './access/sign-ins.js';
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
export { OutboxRelay } from './bus/outbox-relay.js';
export { Config, type EnvironmentVariables, readSettings, SETTING_NAMES } from './config.js';
export { answerWithin, withDeadline } from './deadline.js';
export { type Diagnosis, diagnose } from './doctor/index.js';
export { FairQueue } from './fair-queue.js';
export { readBody } from './http/body.js';
export { API_ROOT, Endpoint, SendTracesEndpoint, StreamedBody } from './http/endpoint.js';
export { isProtobuf, OtlpEndpoint, sendOtlpProblem, sendOtlpResult } from './http/otlp.js';
export { asProblem, outage, Problem, sendProblem } from './http/problem.js';
export { CarefulPublisher } from './intake/careful-publisher.js';
export { DeadLetters } from './intake/dead-letters.js';
export { type Produced, ProducedMessages } from './intake/produced-messages.js';
export { SpanIntake } from './intake/span-intake.js';
export { Jobs } from './jobs.js';
export { KEY_HEARTBEAT_MS } from './key-heartbeat.js';
export { log } from './log.js';
export { type Loop, Loops } from './loops.js';
export { migrate } from './migrate.js';
export { mayBeCausedByMessage } from './outage.js';
export { Outbound, type OutboundLimits, OutboundRefused } from './outbound.js';
export * from './operations/lag-reader.js';
export { METRICS } from './operations/metrics.js';
export { type RunningPlatform, type Service, startPlatform } from './platform.js';
export { SetupError } from './setup-error.js';
export { daysAgo, type Drain, Sweeps } from './sweeps.js';
export { TraceAdmission } from './trace-admission.js';
export { backoffMs } from './wait-for.js';
export { BaselineKeeper } from './watch/baseline-keeper.js';
export { DimensionReader, trailingHour, windowOf } from './watch/dimension-reader.js';
export { EpisodeKeeper } from './watch/episode-keeper.js';
export type { Sitting } from './watch/sitting.js';
export { type WatchContext, WatchKeeper } from './watch/watch-keeper.js';
