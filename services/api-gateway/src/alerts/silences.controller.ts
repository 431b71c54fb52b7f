import { Caller, type Principal } from '@agentdrift/access';
import { IncidentRepository, SilenceRepository } from '@agentdrift/alerting';
import {
  ALERT_LIMITS,
  DAY_MS,
  type NewSilence,
  newSilenceSchema,
  type Silence,
  type SilenceList,
  silenceListSchema,
  silenceSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

@ApiTags('Alerts')
@Controller(`${API_ROOT}/silences`)
export class SilencesController {
  constructor(
    private readonly silences: SilenceRepository,
    private readonly incidents: IncidentRepository,
  ) {}

  @Endpoint('GET', '', { summary: 'List the silences in force', permission: 'drift:read', response: silenceListSchema })
  async list(@Caller() { project }: Principal): Promise<SilenceList> {
    return { silences: await this.silences.inForce(project.id, Date.now()) };
  }

  @Endpoint('POST', '', {
    summary: 'Hold back alerts until a time',
    description: 'What is still open when the silence ends is sent then.',
    permission: 'agents:operate',
    response: silenceSchema,
    status: 201,
  })
  create(
    @Caller() { project, actor }: Principal,
    @Body({ schema: newSilenceSchema }) silence: NewSilence,
  ): Promise<Silence> {
    const now = Date.now();
    if (silence.ends_at <= now || silence.ends_at > now + ALERT_LIMITS.silenceDays * DAY_MS)
      throw new Problem(400, `ends_at: expected a time within the next ${ALERT_LIMITS.silenceDays} days`);
    return this.incidents.reconfigure(project.id, async (tx) => {
      if ((await this.silences.inForce(project.id, now, tx)).length >= ALERT_LIMITS.silences)
        throw new Problem(409, `A project can have ${ALERT_LIMITS.silences} silences in force.`);
      return this.silences.create(tx, project.id, silence, actor);
    });
  }

  @Endpoint('DELETE', ':id', { summary: 'End a silence now', permission: 'agents:operate' })
  async end(@Caller() { project }: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<void> {
    if (!(await this.incidents.reconfigure(project.id, (tx) => this.silences.remove(tx, project.id, id))))
      throw new Problem(404, `The project ${project.name} has no silence ${id}.`);
  }
}
