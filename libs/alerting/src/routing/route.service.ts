import type { Principal } from '@agentdrift/access';
import type { AlertRoute } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { IntegrationRepository } from './integration.repository.js';
import { refuseUnknown } from './known-integrations.js';
import { RouteRepository } from './route.repository.js';

@Injectable()
export class RouteService {
  constructor(
    private readonly routes: RouteRepository,
    private readonly integrations: IntegrationRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  list({ project }: Principal): Promise<AlertRoute[]> {
    return this.routes.list(project.id);
  }

  replace({ project }: Principal, routes: AlertRoute[]): Promise<void> {
    return this.incidents.reconfigure(project.id, async (tx) => {
      const integrations = await this.integrations.list(project.id, tx);
      for (const [index, route] of routes.entries())
        refuseUnknown(`routes.${index}.integrations`, route.integrations, integrations);
      await this.routes.replace(tx, project.id, routes);
    });
  }
}
