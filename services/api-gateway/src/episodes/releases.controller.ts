import { Caller, type Principal } from '@agentdrift/access';
import {
  DAY_MS,
  MINUTE_MS,
  type NewRelease,
  newReleaseSchema,
  type ReleaseBudget,
  releaseListSchema,
  releaseSchema,
  type ReleaseView,
} from '@agentdrift/contracts';
import { fullBudget } from '@agentdrift/engine';
import { AgentFinder, type Release, ReleaseRepository } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

/** An announcement that is never followed by its change must not excuse one months later. */
const TIME_TO_ROLL_OUT_MS = 7 * DAY_MS;

const view = ({ field, value, soak_minutes, budget, announced_at, expires_at }: Release): ReleaseView => ({
  field,
  value,
  soak_minutes,
  budget: fullBudget(budget),
  announced_at: announced_at.toISOString(),
  expires_at: expires_at.toISOString(),
});

/** A mistyped signal would keep its default, and page for what was meant to be allowed. */
function refuseUnknownSignals(budget: ReleaseBudget): void {
  const known = ['all', ...Object.keys(fullBudget({}))];
  const unknown = Object.keys(budget).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const reason = `"${unknown}" is no signal with a budget. These are: ${known.join(', ')}`;
  throw new Problem(400, `budget: ${reason}`, { errors: [{ field: 'budget', reason }] });
}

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
      'Its episode notifies without paging, and is accepted after the soak, unless it is beyond the budget. The agent need not have run yet.',
    permission: 'agents:operate',
    response: releaseSchema,
    status: 201,
  })
  async announce(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: newReleaseSchema }) body: NewRelease,
  ): Promise<ReleaseView> {
    refuseUnknownSignals(body.budget);
    return this.finder.change(await this.finder.findOrCreate(caller, name), async ({ tx, agent, now }) => {
      const expires_at = new Date(now + TIME_TO_ROLL_OUT_MS + body.soak_minutes * MINUTE_MS);
      const release = { ...body, agent_id: agent.id, announced_at: new Date(now), expires_at };
      await this.releases.save(tx, release);
      agent.look_wanted_at = new Date(now);
      return view(release);
    });
  }
}
