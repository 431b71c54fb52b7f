export { AgentDirectory, type KnownAgent, TOO_MANY_AGENTS } from './agents/agent.directory.js';
export { Agent } from './agents/agent.entity.js';
export {
  type AgentEnvironment,
  AgentRepository,
  type ListedAgent,
  type LockedAgent,
} from './agents/agent.repository.js';
export { Environment, type EnvironmentRef } from './agents/environment.entity.js';
export { ClockRepository } from './pipeline/clock.repository.js';
export { epochMs, PipelineRepository } from './pipeline/pipeline.repository.js';
export { ReusedIdRepository } from './pipeline/reused-id.repository.js';
export { RunExpiry, START_AFTER_ARRIVAL_MS } from './privacy/run-expiry.js';
export { RunsPrivacyModule } from './privacy/runs-privacy.module.js';
export { RunsModule } from './runs.module.js';
export { ArrivalRepository, type Arrivals } from './storage/arrival.repository.js';
export { BlockRepository, type SpanDelivery } from './storage/block.repository.js';
export { LateScoreRepository } from './storage/late-score.repository.js';
export type { PagedQuery, RunPosition } from './storage/run-store.js';
export { RunReader, type RunStub } from './storage/run.reader.js';
export { type NewRun, RunRepository } from './storage/run.repository.js';
export {
  ALL_TIME,
  type BucketSpan,
  ceilTo,
  coveringSpans,
  FINE_KEPT_MS,
  FINE_MS,
  finestWidthAt,
  floorTo,
  type TimeRange,
  WIDTHS_MS,
} from './time-buckets.js';
export { timeRange } from './time-range.js';
