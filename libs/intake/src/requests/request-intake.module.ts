import { AccessModule } from '@agentdrift/access';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { IntakeModule } from '../intake.module.js';
import { IngestHeartbeat } from './ingest-heartbeat.js';
import { MemoryBudget } from './memory-budget.js';
import { RequestIntake } from './request-intake.js';

/** Takes traces from HTTP requests. */
@Module({
  imports: [AccessModule, IntakeModule, RunsModule],
  providers: [RequestIntake, MemoryBudget, IngestHeartbeat],
  exports: [RequestIntake],
})
export class RequestIntakeModule {}
