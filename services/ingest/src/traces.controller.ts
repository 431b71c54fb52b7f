import { Caller, type Principal, RateLimits } from '@agentdrift/access';
import { type IngestResult, LIMITS } from '@agentdrift/contracts';
import { Intake, MemoryBudget } from '@agentdrift/intake';
import { Problem, SendTracesEndpoint } from '@agentdrift/platform';
import { splitBody } from '@agentdrift/traces';
import { Controller, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';

@ApiTags('Traces')
@Controller()
export class TracesController {
  constructor(
    private readonly limits: RateLimits,
    private readonly budget: MemoryBudget,
    private readonly intake: Intake,
  ) {}

  @SendTracesEndpoint()
  async send(@Caller() { project }: Principal, @Req() request: FastifyRequest): Promise<IngestResult> {
    const limit = await this.limits.enforce(project);
    return this.budget.withBody(project.id, request.raw, async (body) => {
      const { count, slices } = splitBody(body);
      if (count > LIMITS.tracesPerRequest)
        throw new Problem(413, `A request can hold ${LIMITS.tracesPerRequest} traces, and this one has ${count}.`);
      limit?.spend(count);
      const result = await this.intake.accept(project.id, slices);
      const [first] = result.rejected;
      if (first && result.accepted === 0)
        throw new Problem(400, `No trace was accepted. The first: ${first.reason}`, result);
      return result;
    });
  }
}
