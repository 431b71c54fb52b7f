import { IntakeModule } from '@agentdrift/intake';
import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { ClockCorrection } from './arrivals/clock-correction.js';
import { EnvironmentResolver } from './arrivals/environment-resolver.js';
import { PipelineTracker } from './arrivals/pipeline-tracker.js';
import { ReusedIdCheck } from './arrivals/reused-id-check.js';
import { RunRecorder } from './arrivals/run-recorder.js';
import { Backfill } from './looks/backfill.js';
import { Evaluation } from './looks/evaluation.js';
import { LookScheduler } from './looks/look-scheduler.js';
import { LookService } from './looks/look.service.js';
import { Pacing } from './looks/pacing.js';
import { MonitoringModule } from './monitoring.module.js';

/** Takes in fingerprints, and looks at each agent when it is due. */
@Module({
  imports: [IntakeModule, MonitoringModule, PrivacyModule, RunsModule],
  providers: [
    Backfill,
    EnvironmentResolver,
    Evaluation,
    LookService,
    Pacing,
    LookScheduler,
    PipelineTracker,
    ClockCorrection,
    ReusedIdCheck,
    RunRecorder,
  ],
  exports: [RunRecorder],
})
export class DetectionModule {}
