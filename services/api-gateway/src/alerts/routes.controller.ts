import { Caller, type Principal } from '@agentdrift/access';
import { IncidentRepository, IntegrationRepository, refuseUnknown, RouteRepository } from '@agentdrift/alerting';
import { type AlertRoutes, alertRoutesSchema } from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Alerts')
@Controller(`${API_ROOT}/alert-routes`)
export class RoutesController {
  constructor(
    private readonly routes: RouteRepository,
    private readonly integrations: IntegrationRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  @Endpoint('GET', '', { summary: "Read the project's routes", permission: 'drift:read', response: alertRoutesSchema })
  async list(@Caller() { project }: Principal): Promise<AlertRoutes> {
    return { routes: await this.routes.list(project.id) };
  }

  @Endpoint('PUT', '', {
    summary: "Replace the project's routes",
    permission: 'project:manage',
    response: alertRoutesSchema,
  })
  replace(
    @Caller() { project }: Principal,
    @Body({ schema: alertRoutesSchema }) { routes }: AlertRoutes,
  ): Promise<AlertRoutes> {
    return this.incidents.reconfigure(project.id, async (tx) => {
      const integrations = await this.integrations.list(project.id, tx);
      for (const [index, route] of routes.entries())
        refuseUnknown(`routes.${index}.integrations`, route.integrations, integrations);
      await this.routes.replace(tx, project.id, routes);
      return { routes };
    });
  }
}
