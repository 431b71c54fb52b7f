import {
  DAY_MS,
  MINUTE_MS,
  type NewRelease,
  newReleaseSchema,
  releaseListSchema,
  releaseSchema,
  type ReleaseView,
} from '@agentdrift/contracts';
import { API_ROOT, Caller, Endpoint, type Principal } from '@agentdrift/runtime';
import { type Release, ReleaseRepository } from '@agentdrift/store';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { AgentFinder } from '../agents/agent-finder.js';

/** An announcement that is never followed by its change must not excuse one months later. */
const TIME_TO_ROLL_OUT_MS = 7 * DAY_MS;

const view = ({ field, value, soak_minutes, announced_at, expires_at }: Release): ReleaseView => ({
  field,
  value,
  soak_minutes,
  announced_at: announced_at.toISOString(),
  expires_at: expires_at.toISOString(),
});

@ApiTags('Episodes')
@Controller(`${API_ROOT}/agents/:name/releases`)
export class ReleasesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly releases: ReleaseRepository,
  ) {}

  @Endpoint('GET', '', {
    summary: 'List the announced releases that still stand',
    permission: 'drift:read',
    response: releaseListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<{ releases: ReleaseView[] }> {
    const { agent } = await this.finder.find(caller, name);
    return { releases: (await this.releases.current(agent.id)).map(view) };
  }

  @Endpoint('POST', '', {
    summary: 'Announce an intended change of version',
    description:
      'Its episode notifies without paging, and is accepted after the soak, unless errors, quality or guardrails get worse.',
    permission: 'agents:operate',
    response: releaseSchema,
    status: 201,
  })
  async announce(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: newReleaseSchema }) body: NewRelease,
  ): Promise<ReleaseView> {
    return this.finder.change(await this.finder.find(caller, name), async ({ tx, agent, now }) => {
      const expires_at = new Date(now + TIME_TO_ROLL_OUT_MS + body.soak_minutes * MINUTE_MS);
      const release = { ...body, agent_id: agent.id, announced_at: new Date(now), expires_at };
      await this.releases.save(tx, release);
      agent.look_wanted_at = new Date(now);
      return view(release);
    });
  }
}
