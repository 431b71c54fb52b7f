import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { DoorHeartbeat } from './door-heartbeat.js';
import { Intake } from './intake.js';
import { MemoryBudget } from './memory-budget.js';
import { OtlpController } from './otlp.controller.js';
import { TracesController } from './traces.controller.js';

@Module({ controllers: [TracesController, OtlpController], providers: [Intake, MemoryBudget, DoorHeartbeat] })
class IngestModule {}

export const ingest: Service = { module: IngestModule };
