import { DEAD_TRACES, DEFAULT_PROJECT, type Trace } from '@agentdrift/contracts';
import { Bus, type ForeignMessage, type Parcel, TraceAdmission } from '@agentdrift/runtime';
import { ProjectRepository } from '@agentdrift/store';
import { jsonProblem, listedTraces, storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';

const utf8 = new TextDecoder('utf-8', { fatal: true });

function parse({ value, problem }: ForeignMessage): unknown[] | string {
  if (problem !== undefined) return problem;
  try {
    return listedTraces(JSON.parse(utf8.decode(value)));
  } catch (error) {
    return error instanceof SyntaxError ? jsonProblem(error) : 'not valid UTF-8';
  }
}

/** Reads the plain traces that producers write straight to Kafka. What cannot be used goes to `traces.dead`. */
@Injectable()
export class ProducedTraces {
  constructor(
    private readonly projects: ProjectRepository,
    private readonly admission: TraceAdmission,
    private readonly bus: Bus,
  ) {}

  async read(message: ForeignMessage): Promise<Parcel<Trace>> {
    const project = await this.projects.find(storableName(message.headers.project || DEFAULT_PROJECT));
    const projectId = (project ?? (await this.projects.find(DEFAULT_PROJECT))!).id;
    const values = project ? parse(message) : 'the "project" header names no project';
    const { traces, rejected } =
      typeof values === 'string'
        ? { traces: [], rejected: [{ reason: values }] }
        : await this.admission.admit(projectId, values);
    if (rejected[0]) {
      const { origin, headers, value } = message;
      const dead = { origin, reason: rejected[0].reason, headers, value_base64: value.toString('base64') };
      await this.bus.publish(DEAD_TRACES, projectId, [dead]);
    }
    return { projectId, sentAt: message.sentAt, items: traces };
  }
}
