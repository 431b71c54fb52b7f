import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { IntakeModule } from '../intake.module.js';
import { DoorHeartbeat } from './door-heartbeat.js';
import { Intake } from './intake.js';
import { MemoryBudget } from './memory-budget.js';

/** Takes traces from HTTP requests. */
@Module({
  imports: [IntakeModule, RunsModule],
  providers: [Intake, MemoryBudget, DoorHeartbeat],
  exports: [Intake, MemoryBudget],
})
export class RequestIntakeModule {}
