import type { Principal } from '@agentdrift/access';
import { ALERT_LIMITS, DAY_MS, type NewSilence, type Silence } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { SilenceRepository } from './silence.repository.js';

@Injectable()
export class SilenceService {
  constructor(
    private readonly silences: SilenceRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  list({ project }: Principal): Promise<Silence[]> {
    return this.silences.inForce(project.id, Date.now());
  }

  async create({ project, actor }: Principal, silence: NewSilence): Promise<Silence> {
    const now = Date.now();
    if (silence.ends_at <= now || silence.ends_at > now + ALERT_LIMITS.silenceDays * DAY_MS)
      throw new Problem(400, `ends_at: expected a time within the next ${ALERT_LIMITS.silenceDays} days`);
    return this.incidents.reconfigure(project.id, async (tx) => {
      if ((await this.silences.inForce(project.id, now, tx)).length >= ALERT_LIMITS.silences)
        throw new Problem(409, `A project can have ${ALERT_LIMITS.silences} silences in force.`);
      return this.silences.create(tx, project.id, silence, actor);
    });
  }

  async end({ project }: Principal, id: string): Promise<void> {
    if (!(await this.incidents.reconfigure(project.id, (tx) => this.silences.remove(tx, project.id, id))))
      throw new Problem(404, `The project ${project.name} has no silence ${id}.`);
  }
}
