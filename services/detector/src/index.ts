import { DetectionModule } from '@agentdrift/monitoring';
import type { Service } from '@agentdrift/platform';
import { Module } from '@nestjs/common';
import { FingerprintsSubscriber } from './fingerprints.subscriber.js';

@Module({
  imports: [DetectionModule],
  controllers: [FingerprintsSubscriber],
})
class DetectorModule {}

export const detector: Service = { name: 'detector', module: DetectorModule };
