import { Caller, type Principal } from '@agentdrift/access';
import {
  type Dimensions,
  dimensionsSchema,
  type EnvironmentQuery,
  environmentQuerySchema,
  DAY_MS,
  HOUR_MS,
  isoTime,
  settingsOf,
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
import {
  AgentFinder,
  BaselineService,
  Charts,
  DimensionReader,
  findPin,
  mainEnvironment,
  named,
  PinRepository,
  pinView,
  SaveGate,
  windowOf,
} from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { timeRange } from '@agentdrift/runs';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Baselines')
@Controller(`${API_ROOT}/agents/:name`)
export class BaselinesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly pins: PinRepository,
    private readonly baselines: BaselineService,
    private readonly dimensions: DimensionReader,
    private readonly charts: Charts,
    private readonly gate: SaveGate,
  ) {}

  @Endpoint('GET', 'baseline', {
    summary: "List an agent's pinned baselines",
    permission: 'drift:read',
    response: pinListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<PinList> {
    const pins = [];
    for (const environment of (await this.finder.find(caller, name)).environments) {
      const pin = await this.pins.find(environment.id);
      if (pin) pins.push(pinView(environment, pin));
    }
    return { pins };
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
    const { to = Date.now(), from = to - DAY_MS } = body;
    const range = timeRange({ from, to });
    const found = await this.finder.find(caller, name, body.environment);
    return this.finder.change(found, async (lock) => {
      if (!settingsOf(lock.agent).monitor)
        throw new Problem(409, 'Monitoring is off for this agent. Turn it on first.');
      await this.gate.noteOverride(caller, lock, found.environments);
      const pins = [];
      for (const environment of found.environments) {
        const pin = await this.baselines.pin(lock, named(lock.environments, environment.name), range, caller.actor);
        if (pin) pins.push(pinView(environment, pin));
      }
      if (pins.length > 0) return { pins };
      throw new Problem(
        400,
        `There is nothing to pin: ${name} has no runs from ${isoTime(range.from)} to ${isoTime(range.to)}.`,
      );
    });
  }

  @Endpoint('DELETE', 'baseline', { summary: 'Go back to the automatic baseline', permission: 'agents:operate' })
  async unpin(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: environmentQuerySchema }) query: EnvironmentQuery,
  ): Promise<void> {
    const found = await this.finder.find(caller, name, query.environment);
    await this.finder.change(found, async (lock) => {
      await this.gate.noteOverride(caller, lock, found.environments);
      for (const environment of found.environments)
        await this.baselines.unpin(lock, named(lock.environments, environment.name));
    });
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
    const { agent, environments } = await this.finder.find(caller, name, query.environment);
    const { to = Date.now(), from = to - HOUR_MS } = query;
    const range = timeRange({ from, to });
    const environment = mainEnvironment(environments);
    const { pin, shown } = await findPin(this.pins, environment);
    const { status, dimensions } =
      query.from === undefined && query.to === undefined
        ? await this.dimensions.judgeLastHour(agent, environment, pin, to)
        : await this.dimensions.judge(agent, environment, pin, range);
    return { ...shown, status, window: windowOf(range), dimensions };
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
