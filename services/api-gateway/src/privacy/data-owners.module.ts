import { AlertingPrivacyModule } from '@agentdrift/alerting';
import { IntakePrivacyModule } from '@agentdrift/intake';
import { MonitoringPrivacyModule } from '@agentdrift/monitoring';
import { PrivacyWorkModule } from '@agentdrift/privacy';
import { ReplayPrivacyModule } from '@agentdrift/replay';
import { RunsPrivacyModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';

/** Erasure, retention and key rotation reach only the features that are listed here. */
@Module({
  imports: [
    PrivacyWorkModule,
    RunsPrivacyModule,
    IntakePrivacyModule,
    MonitoringPrivacyModule,
    AlertingPrivacyModule,
    ReplayPrivacyModule,
  ],
  exports: [PrivacyWorkModule],
})
export class DataOwnersModule {}
