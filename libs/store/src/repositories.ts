import { ApiKeyRepository } from './access/api-key.repository.js';
import { AuditRepository } from './access/audit.repository.js';
import { MemberRepository } from './access/member.repository.js';
import { ProjectRepository } from './access/project.repository.js';
import { SignInRepository } from './access/sign-in.repository.js';
import { AgentDirectory } from './agents/agent.directory.js';
import { AgentRepository } from './agents/agent.repository.js';
import { AnnouncementRepository } from './alerts/announcement.repository.js';
import { DeliveryRepository } from './alerts/delivery.repository.js';
import { IncidentRepository } from './alerts/incident.repository.js';
import { IntegrationRepository } from './alerts/integration.repository.js';
import { RouteRepository } from './alerts/route.repository.js';
import { SilenceRepository } from './alerts/silence.repository.js';
import { OutboxRepository } from './events/outbox.repository.js';
import { VerdictRepository } from './events/verdict.repository.js';
import { ConsumerAttemptRepository } from './intake/consumer-attempt.repository.js';
import { DeadLetterRepository } from './intake/dead-letter.repository.js';
import { LateScoreRepository } from './intake/late-score.repository.js';
import { OtlpTraceRepository } from './intake/otlp-trace.repository.js';
import { ReplayLeaseRepository } from './replay/replay-lease.repository.js';
import { ReplayResultRepository } from './replay/replay-result.repository.js';
import { ReplaySessionRepository } from './replay/replay-session.repository.js';
import { ReplaySettingsRepository } from './replay/replay-settings.repository.js';
import { ReplaySpendingRepository } from './replay/replay-spending.repository.js';
import { ReplayRepository } from './replay/replay.repository.js';
import { EncryptionKeyRepository } from './encryption-keys.js';
import { ClockRepository } from './pipeline/clock.repository.js';
import { PipelineRepository } from './pipeline/pipeline.repository.js';
import { ReusedIdRepository } from './pipeline/reused-id.repository.js';
import { BodyEraser } from './privacy/body-eraser.js';
import { EpisodeCopies } from './privacy/episode-copies.js';
import { ErasureRepository } from './privacy/erasure.repository.js';
import { MentionEraser } from './privacy/mention-eraser.js';
import { PrivacyRepository } from './privacy/privacy.repository.js';
import { RetentionRepository } from './privacy/retention.repository.js';
import { RunEraser } from './privacy/run-eraser.js';
import { TextUpgrade } from './privacy/text-upgrade.js';
import { ArrivalRepository } from './runs/arrival.repository.js';
import { BlockRepository } from './runs/block.repository.js';
import { RunReader } from './runs/run.reader.js';
import { RunRepository } from './runs/run.repository.js';
import { SparklineReader } from './summaries/sparkline.reader.js';
import { SummaryReader } from './summaries/summary.reader.js';
import { SummaryRepository } from './summaries/summary.repository.js';
import { ConfigRepository } from './settings/config.repository.js';
import { EpisodeRepository } from './watch/episode.repository.js';
import { HabitReader } from './summaries/habit.reader.js';
import { PinRepository } from './watch/pin.repository.js';
import { ReleaseRepository } from './watch/release.repository.js';
import { WatchRepository } from './watch/watch.repository.js';

/** What every service can inject. */
export const REPOSITORIES = [
  ApiKeyRepository,
  AuditRepository,
  MemberRepository,
  ProjectRepository,
  SignInRepository,
  AgentDirectory,
  AgentRepository,
  AnnouncementRepository,
  DeliveryRepository,
  IncidentRepository,
  IntegrationRepository,
  RouteRepository,
  SilenceRepository,
  OutboxRepository,
  VerdictRepository,
  ConsumerAttemptRepository,
  DeadLetterRepository,
  LateScoreRepository,
  OtlpTraceRepository,
  EncryptionKeyRepository,
  ClockRepository,
  PipelineRepository,
  ReusedIdRepository,
  BodyEraser,
  EpisodeCopies,
  ErasureRepository,
  MentionEraser,
  PrivacyRepository,
  RetentionRepository,
  RunEraser,
  TextUpgrade,
  ArrivalRepository,
  BlockRepository,
  RunReader,
  RunRepository,
  SparklineReader,
  SummaryReader,
  SummaryRepository,
  ConfigRepository,
  EpisodeRepository,
  HabitReader,
  PinRepository,
  ReleaseRepository,
  WatchRepository,
  ReplayLeaseRepository,
  ReplayResultRepository,
  ReplaySessionRepository,
  ReplaySettingsRepository,
  ReplaySpendingRepository,
  ReplayRepository,
];
