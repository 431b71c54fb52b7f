import { SECOND_MS } from '@agentdrift/contracts';
import { log, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IncidentRepository } from './incident.repository.js';
import { IncidentService } from './incident.service.js';

/** Reviews incidents as they fall due. Every replica does this, and the alerting lock keeps them apart. */
@Injectable()
export class IncidentReviewer implements OnApplicationBootstrap {
  constructor(
    private readonly loops: Loops,
    private readonly incidents: IncidentRepository,
    private readonly incidentService: IncidentService,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('reviewing incidents', SECOND_MS, () => this.reviewDue());
  }

  /** Returns whether anything was reviewed. One project's failure holds up no other. */
  private async reviewDue(): Promise<boolean> {
    let reviewed = false;
    for (const projectId of await this.incidents.projectsDue(Date.now())) {
      try {
        await this.incidentService.reviewDue(projectId);
        reviewed = true;
      } catch (error) {
        log.error({ err: error, project_id: projectId }, 'a review of incidents failed, and will be tried again');
      }
    }
    return reviewed;
  }
}
