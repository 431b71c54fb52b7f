import { Module } from '@nestjs/common';
import { AgentDirectory } from './agents/agent.directory.js';
import { AgentRepository } from './agents/agent.repository.js';
import { ClockRepository } from './pipeline/clock.repository.js';
import { PipelineRepository } from './pipeline/pipeline.repository.js';
import { ReusedIdRepository } from './pipeline/reused-id.repository.js';
import { ArrivalRepository } from './storage/arrival.repository.js';
import { BlobStore } from './storage/blob-store.js';
import { BlockRepository } from './storage/block.repository.js';
import { LateScoreRepository } from './storage/late-score.repository.js';
import { PostgresBlobStore } from './storage/postgres/postgres-blob-store.js';
import { PostgresRunStore } from './storage/postgres/postgres-run-store.js';
import { RunStore } from './storage/run-store.js';
import { RunReader } from './storage/run.reader.js';
import { RunRepository } from './storage/run.repository.js';

const providers = [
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
  { provide: BlobStore, useClass: PostgresBlobStore },
  { provide: RunStore, useClass: PostgresRunStore },
];

/** Agents, their runs and bodies, and how far the pipeline has read. */
@Module({ providers, exports: providers })
export class RunsModule {}
