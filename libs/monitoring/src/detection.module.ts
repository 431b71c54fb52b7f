import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { ClockCorrection } from './arrivals/clock-correction.js';
import { EnvironmentAdmission } from './arrivals/environment-admission.js';
import { PipelineTracker } from './arrivals/pipeline-tracker.js';
import { ReusedIdCheck } from './arrivals/reused-id-check.js';
import { Backfill } from './looks/backfill.js';
import { Evaluation } from './looks/evaluation.js';
import { LookScheduler } from './looks/look-scheduler.js';
import { Looker } from './looks/looker.js';
import { Pacing } from './looks/pacing.js';
import { Watcher } from './looks/watcher.js';
import { MonitoringModule } from './monitoring.module.js';

/** Takes in fingerprints, and looks at each agent when it is due. */
@Module({
  imports: [MonitoringModule, PrivacyModule, RunsModule],
  providers: [
    Backfill,
    EnvironmentAdmission,
    Evaluation,
    Watcher,
    Looker,
    Pacing,
    LookScheduler,
    PipelineTracker,
    ClockCorrection,
    ReusedIdCheck,
  ],
  exports: [EnvironmentAdmission, LookScheduler, PipelineTracker, ClockCorrection, ReusedIdCheck],
})
export class DetectionModule {}
