import { Fingerprinter, FingerprintingModule } from '@agentdrift/intake';
import type { Service } from '@agentdrift/platform';
import { SessionCapture, SessionCaptureModule } from '@agentdrift/replay';
import { Module } from '@nestjs/common';
import { TracesSubscriber } from './traces.subscriber.js';

@Module({
  imports: [FingerprintingModule, SessionCaptureModule],
  controllers: [TracesSubscriber],
})
class FingerprinterModule {}

export const fingerprinter: Service = {
  name: 'fingerprinter',
  module: FingerprinterModule,
  setUp(app) {
    const sessions = app.get(SessionCapture);
    app.get(Fingerprinter).onTraces = (projectId, received) => sessions.offer(projectId, received);
  },
};
