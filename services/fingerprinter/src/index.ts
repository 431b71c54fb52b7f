import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { Fingerprinter } from './fingerprinter.js';
import { ProducedTraces } from './produced-traces.js';
import { RawTracesSubscriber } from './raw-traces.subscriber.js';

@Module({ controllers: [RawTracesSubscriber], providers: [Fingerprinter, ProducedTraces] })
class FingerprinterModule {}

export const fingerprinter: Service = { module: FingerprinterModule };
