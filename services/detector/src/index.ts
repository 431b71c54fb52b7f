import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { FingerprintsSubscriber } from './fingerprints.subscriber.js';
import { Judge } from './judge.js';
import { LookScheduler } from './look-scheduler.js';
import { Looker } from './looker.js';

@Module({ controllers: [FingerprintsSubscriber], providers: [Judge, Looker, LookScheduler] })
class DetectorModule {}

export const detector: Service = { module: DetectorModule };
