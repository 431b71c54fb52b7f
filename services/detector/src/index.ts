import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { Backfill } from './backfill.js';
import { ClockCorrection } from './clock-correction.js';
import { EnvironmentAdmission } from './environment-admission.js';
import { Evaluation } from './evaluation.js';
import { FingerprintsSubscriber } from './fingerprints.subscriber.js';
import { HistorySweep } from './history-sweep.js';
import { LookScheduler } from './look-scheduler.js';
import { Looker } from './looker.js';
import { Pacing } from './pacing.js';
import { PipelineTracker } from './pipeline-tracker.js';
import { ReusedIdCheck } from './reused-id-check.js';
import { Watcher } from './watcher.js';

@Module({
  controllers: [FingerprintsSubscriber],
  providers: [
    Backfill,
    EnvironmentAdmission,
    Evaluation,
    Watcher,
    Looker,
    Pacing,
    LookScheduler,
    HistorySweep,
    PipelineTracker,
    ClockCorrection,
    ReusedIdCheck,
  ],
})
class DetectorModule {}

export const detector: Service = { module: DetectorModule };
