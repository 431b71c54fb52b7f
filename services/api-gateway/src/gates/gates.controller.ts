import { Caller, type Principal } from '@agentdrift/access';
import {
  type FlaggerHook,
  flaggerHookSchema,
  type GateQuery,
  gateQuerySchema,
  type GateResult,
  gateResultSchema,
} from '@agentdrift/contracts';
import { AgentFinder, VersionGate } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Gates')
@Controller(API_ROOT)
export class GatesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly gate: VersionGate,
  ) {}

  @Endpoint('GET', 'agents/:name/gate', {
    summary: 'Whether a new version may go ahead',
    description:
      'Answers 200 with any verdict, as Argo Rollouts needs. It keeps its error rate however often it is asked.',
    permission: 'drift:read',
    response: gateResultSchema,
  })
  async judge(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: gateQuerySchema }) query: GateQuery,
  ): Promise<GateResult> {
    return this.gate.judge(await this.finder.find(caller, name, query.environment), query);
  }

  @Endpoint('POST', 'gates/flagger', {
    summary: 'The gate as a Flagger webhook',
    description: 'Answers 200 to go ahead and 412 otherwise. `metadata.api_key` needs the permission `drift:read`.',
    permission: 'drift:read',
    keyInBody: 'metadata.api_key',
    response: gateResultSchema,
  })
  async flagger(
    @Caller() caller: Principal,
    @Body({ schema: flaggerHookSchema }) { metadata }: FlaggerHook,
  ): Promise<GateResult> {
    const result = await this.judge(caller, metadata.agent, metadata);
    const { verdict, reason } = result;
    if (verdict === 'pass' || (verdict === 'inconclusive' && metadata.inconclusive === 'continue')) return result;
    throw new Problem(412, reason, { verdict });
  }
}
