import { Module } from '@nestjs/common';
import { AgentDirectory } from './agents/agent.directory.js';
import { AgentRepository } from './agents/agent.repository.js';
import { ClockRepository } from './pipeline/clock.repository.js';
import { PipelineRepository } from './pipeline/pipeline.repository.js';
import { ReusedIdRepository } from './pipeline/reused-id.repository.js';
import { ArrivalRepository } from './storage/arrival.repository.js';
import { BlockRepository } from './storage/block.repository.js';
import { LateScoreRepository } from './storage/late-score.repository.js';
import { RunReader } from './storage/run.reader.js';
import { RunRepository } from './storage/run.repository.js';

/** Agents, their runs and bodies, and how far the pipeline has read. */
@Module({
  providers: [
    AgentDirectory,
    AgentRepository,
    ArrivalRepository,
    BlockRepository,
    ClockRepository,
    LateScoreRepository,
    PipelineRepository,
    ReusedIdRepository,
    RunReader,
    RunRepository,
  ],
  exports: [
    AgentDirectory,
    AgentRepository,
    ArrivalRepository,
    BlockRepository,
    ClockRepository,
    LateScoreRepository,
    PipelineRepository,
    ReusedIdRepository,
    RunReader,
    RunRepository,
  ],
})
export class RunsModule {}
