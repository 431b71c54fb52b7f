import { Caller, type Principal, RateLimits } from '@agentdrift/access';
import { CarefulPublisher, MemoryBudget, SpanIntake } from '@agentdrift/intake';
import { isProtobuf, OtlpEndpoint, Problem, sendOtlpResult } from '@agentdrift/platform';
import {
  decodeOtlpJson,
  decodeOtlpProtobuf,
  type MappedRequest,
  mapSpans,
  OtlpError,
  parseJson,
} from '@agentdrift/traces';
import { Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';

const PART_BYTES = 2 * 2 ** 20;

function decode(request: FastifyRequest, body: Buffer): MappedRequest {
  try {
    return mapSpans(
      isProtobuf(request) || body.length === 0 ? decodeOtlpProtobuf(body) : decodeOtlpJson(parseJson(body)),
    );
  } catch (error) {
    throw error instanceof OtlpError ? new Problem(400, `The body cannot be read: ${error.message}.`) : error;
  }
}

@ApiTags('Traces')
@Controller()
export class OtlpController {
  constructor(
    private readonly limits: RateLimits,
    private readonly budget: MemoryBudget,
    private readonly intake: SpanIntake,
    private readonly publisher: CarefulPublisher,
  ) {}

  @OtlpEndpoint()
  async send(
    @Caller() { project }: Principal,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const limit = await this.limits.enforce(project);
    const rejected = await this.budget.withBody(project.id, request.raw, async (body, reserve) => {
      const parts = Math.ceil(body.length / PART_BYTES);
      // An export cannot be parsed a slice at a time, as a list of traces is, so a large one counts twice.
      if (parts > 1) reserve(body.length);
      const mapped = decode(request, body);
      limit?.spend(new Set(mapped.spans.map(({ trace_id }) => trace_id)).size);
      await this.publisher.withSecondTry((publisher, isSecond) =>
        this.intake.accept(project.id, isSecond ? decode(request, body) : mapped, parts, publisher),
      );
      return mapped.rejected;
    });
    sendOtlpResult(reply, rejected);
  }
}
