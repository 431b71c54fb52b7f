import { Caller, type Principal } from '@agentdrift/access';
import {
  type Dimensions,
  dimensionsSchema,
  type EnvironmentQuery,
  environmentQuerySchema,
  type PinList,
  pinListSchema,
  type PinRequest,
  pinRequestSchema,
  type RangeQuery,
  rangeQuerySchema,
  type Series,
  type SeriesQuery,
  seriesQuerySchema,
  seriesSchema,
} from '@agentdrift/contracts';
import { AgentFinder, Charts, PinService } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Baselines')
@Controller(`${API_ROOT}/agents/:name`)
export class BaselinesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly pins: PinService,
    private readonly charts: Charts,
  ) {}

  @Endpoint('GET', 'baseline', {
    summary: "List an agent's pinned baselines",
    permission: 'drift:read',
    response: pinListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<PinList> {
    return { pins: await this.pins.list(await this.finder.find(caller, name)) };
  }

  @Endpoint('POST', 'baseline', {
    summary: 'Pin a range as the baseline',
    permission: 'agents:operate',
    response: pinListSchema,
  })
  async pin(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: pinRequestSchema }) body: PinRequest,
  ): Promise<PinList> {
    return { pins: await this.pins.pin(caller, name, body) };
  }

  @Endpoint('DELETE', 'baseline', { summary: 'Go back to the automatic baseline', permission: 'agents:operate' })
  async unpin(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: environmentQuerySchema }) query: EnvironmentQuery,
  ): Promise<void> {
    await this.pins.unpin(caller, await this.finder.find(caller, name, query.environment));
  }

  @Endpoint('GET', 'dimensions', {
    summary: 'The nine dimensions against the pinned baseline',
    description: 'By default, of the last hour in production.',
    permission: 'drift:read',
    response: dimensionsSchema,
  })
  async judge(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: rangeQuerySchema }) query: RangeQuery,
  ): Promise<Dimensions> {
    return this.charts.dimensions(await this.finder.find(caller, name, query.environment), query);
  }

  @Endpoint('GET', 'series', {
    summary: 'Every signal over time',
    description: 'By default, the last 24 hours in production.',
    permission: 'drift:read',
    response: seriesSchema,
  })
  async series(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: seriesQuerySchema }) query: SeriesQuery,
  ): Promise<Series> {
    return this.charts.series(await this.finder.find(caller, name, query.environment), query);
  }
}
