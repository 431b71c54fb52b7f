import { MonitoringModule } from '@agentdrift/monitoring';
import { PrivacyModule } from '@agentdrift/privacy';
import { Module } from '@nestjs/common';
import { ReplaySection } from './replay-section.js';
import { ReplayService } from './replay.service.js';
import { ReplaySessionRepository } from './sessions/replay-session.repository.js';
import { SessionService } from './sessions/session.service.js';
import { ReplayLeaseRepository } from './storage/replay-lease.repository.js';
import { ReplayResultRepository } from './storage/replay-result.repository.js';
import { ReplaySettingsRepository } from './storage/replay-settings.repository.js';
import { ReplaySpendingRepository } from './storage/replay-spending.repository.js';
import { ReplayRepository } from './storage/replay.repository.js';

/** Sessions, replays and their settings. */
@Module({
  imports: [MonitoringModule, PrivacyModule],
  providers: [
    ReplayLeaseRepository,
    ReplayRepository,
    ReplayResultRepository,
    ReplaySection,
    ReplaySessionRepository,
    ReplaySettingsRepository,
    ReplaySpendingRepository,
    ReplayService,
    SessionService,
  ],
  exports: [
    ReplayLeaseRepository,
    ReplayRepository,
    ReplayResultRepository,
    ReplaySection,
    ReplaySessionRepository,
    ReplaySettingsRepository,
    ReplaySpendingRepository,
    ReplayService,
    SessionService,
  ],
})
export class ReplayModule {}
