import { Caller, type Principal } from '@agentdrift/access';
import { OtlpEndpoint, RequestIntake, sendOtlpResult } from '@agentdrift/intake';
import { Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';

@ApiTags('Traces')
@Controller()
export class OtlpController {
  constructor(private readonly intake: RequestIntake) {}

  @OtlpEndpoint()
  async send(
    @Caller() { project }: Principal,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    sendOtlpResult(reply, await this.intake.acceptExport(project, request.raw));
  }
}
