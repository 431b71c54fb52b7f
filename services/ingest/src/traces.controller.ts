import { Caller, type Principal } from '@agentdrift/access';
import type { IngestResult } from '@agentdrift/contracts';
import { RequestIntake, SendTracesEndpoint } from '@agentdrift/intake';
import { Controller, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';

@ApiTags('Traces')
@Controller()
export class TracesController {
  constructor(private readonly intake: RequestIntake) {}

  @SendTracesEndpoint()
  send(@Caller() { project }: Principal, @Req() request: FastifyRequest): Promise<IngestResult> {
    return this.intake.acceptTraces(project, request.raw);
  }
}
