import { Fingerprinter, FingerprintingModule, IntakeModule } from '@agentdrift/intake';
import type { Service } from '@agentdrift/platform';
import { SessionCapture, SessionCaptureModule } from '@agentdrift/replay';
import { Module } from '@nestjs/common';
import { OtlpSpansSubscriber } from './otlp-spans.subscriber.js';
import { RawTracesSubscriber } from './raw-traces.subscriber.js';

@Module({
  imports: [FingerprintingModule, IntakeModule, SessionCaptureModule],
  controllers: [OtlpSpansSubscriber, RawTracesSubscriber],
})
class FingerprinterModule {}

export const fingerprinter: Service = {
  module: FingerprinterModule,
  setUp(app) {
    const sessions = app.get(SessionCapture);
    app.get(Fingerprinter).onTraces = (projectId, received) => sessions.offer(projectId, received);
  },
};
