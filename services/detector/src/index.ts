import { IntakeModule } from '@agentdrift/intake';
import { DetectionModule } from '@agentdrift/monitoring';
import type { Service } from '@agentdrift/platform';
import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { FingerprintsSubscriber } from './fingerprints.subscriber.js';

@Module({
  imports: [DetectionModule, IntakeModule, PrivacyModule, RunsModule],
  controllers: [FingerprintsSubscriber],
})
class DetectorModule {}

export const detector: Service = { module: DetectorModule };
