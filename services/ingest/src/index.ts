import { AccessModule } from '@agentdrift/access';
import { RequestIntakeModule } from '@agentdrift/intake';
import type { Service } from '@agentdrift/platform';
import { Module } from '@nestjs/common';
import { OtlpController } from './otlp.controller.js';
import { TracesController } from './traces.controller.js';

@Module({
  imports: [AccessModule, RequestIntakeModule],
  controllers: [OtlpController, TracesController],
})
class IngestModule {}

export const ingest: Service = { name: 'ingest', module: IngestModule };
