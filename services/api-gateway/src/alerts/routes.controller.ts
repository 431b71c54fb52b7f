import { Caller, type Principal } from '@agentdrift/access';
import { RouteService } from '@agentdrift/alerting';
import { type AlertRoutes, alertRoutesSchema } from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Alerts')
@Controller(`${API_ROOT}/alert-routes`)
export class RoutesController {
  constructor(private readonly routes: RouteService) {}

  @Endpoint('GET', '', { summary: "Read the project's routes", permission: 'drift:read', response: alertRoutesSchema })
  async list(@Caller() caller: Principal): Promise<AlertRoutes> {
    return { routes: await this.routes.list(caller) };
  }

  @Endpoint('PUT', '', {
    summary: "Replace the project's routes",
    permission: 'project:manage',
    response: alertRoutesSchema,
  })
  async replace(
    @Caller() caller: Principal,
    @Body({ schema: alertRoutesSchema }) { routes }: AlertRoutes,
  ): Promise<AlertRoutes> {
    await this.routes.replace(caller, routes);
    return { routes };
  }
}
