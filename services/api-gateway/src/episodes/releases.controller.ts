import { Caller, type Principal } from '@agentdrift/access';
import {
  type NewRelease,
  newReleaseSchema,
  releaseListSchema,
  releaseSchema,
  type ReleaseView,
} from '@agentdrift/contracts';
import { AgentFinder, ReleaseService } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Episodes')
@Controller(`${API_ROOT}/agents/:name/releases`)
export class ReleasesController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly releases: ReleaseService,
  ) {}

  @Endpoint('GET', '', {
    summary: 'List the announced releases that still stand',
    permission: 'drift:read',
    response: releaseListSchema,
  })
  async list(@Caller() caller: Principal, @Param('name') name: string): Promise<{ releases: ReleaseView[] }> {
    return { releases: await this.releases.list(await this.finder.find(caller, name)) };
  }

  @Endpoint('POST', '', {
    summary: 'Announce an intended change of version',
    description:
      'Its episode notifies without paging, and is accepted after the soak, unless it is beyond the budget. The agent need not have run yet.',
    permission: 'agents:operate',
    response: releaseSchema,
    status: 201,
  })
  announce(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: newReleaseSchema }) body: NewRelease,
  ): Promise<ReleaseView> {
    return this.releases.announce(caller, name, body);
  }
}
