import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { BodySweep } from './body-sweep.js';
import { Fingerprinter } from './fingerprinter.js';
import { IntakeUpkeep } from './intake-upkeep.js';
import { OtlpSpansSubscriber } from './otlp-spans.subscriber.js';
import { RawTracesSubscriber } from './raw-traces.subscriber.js';
import { RunAssembler } from './run-assembler.js';
import { SessionCapture } from './session-capture.js';

@Module({
  controllers: [RawTracesSubscriber, OtlpSpansSubscriber],
  providers: [Fingerprinter, RunAssembler, IntakeUpkeep, SessionCapture, BodySweep],
})
class FingerprinterModule {}

export const fingerprinter: Service = { module: FingerprinterModule };
