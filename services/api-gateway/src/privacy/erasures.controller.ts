import { Caller, type Principal } from '@agentdrift/access';
import {
  type ErasureList,
  erasureListSchema,
  erasureSchema,
  type ErasuresQuery,
  erasuresQuerySchema,
  type ErasureView,
  type NewErasure,
  newErasureSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { ErasureRepository, PrivacyRepository } from '@agentdrift/privacy';
import { storableName } from '@agentdrift/traces';
import { Body, Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

function asStored(subject: NewErasure): NewErasure {
  if (subject.kind === 'run') return { ...subject, run_id: storableName(subject.run_id) };
  return subject.kind === 'agent' ? { ...subject, agent: storableName(subject.agent) } : subject;
}

@ApiTags('Privacy')
@Controller(`${API_ROOT}/erasures`)
export class ErasuresController {
  constructor(
    private readonly erasures: ErasureRepository,
    private readonly privacy: PrivacyRepository,
  ) {}

  @Endpoint('POST', '', {
    summary:
      'Erase a run, a conversation, a user, an agent, all runs with a metadata value, or all that the project has sent',
    description: 'It cannot be undone. Until it is done, new traces of its subject are refused.',
    permission: 'project:manage',
    status: 202,
    response: erasureSchema,
  })
  async create(
    @Caller() { project, actor }: Principal,
    @Body({ schema: newErasureSchema }) subject: NewErasure,
  ): Promise<ErasureView> {
    if (subject.kind === 'project' && subject.project !== project.name) {
      throw new Problem(400, `project: this request is for the project ${project.name}, and has to name it.`);
    }
    if (subject.kind === 'metadata') await this.refuseIfRedacted(project.id, { [subject.key]: subject.value });
    return this.erasures.create(project.id, asStored(subject), actor);
  }

  @Endpoint('GET', '', { summary: 'List erasures', permission: 'project:manage', response: erasureListSchema })
  async list(
    @Caller() { project }: Principal,
    @Query({ schema: erasuresQuerySchema }) query: ErasuresQuery,
  ): Promise<ErasureList> {
    return { erasures: await this.erasures.list(project.id, query) };
  }

  @Endpoint('GET', ':id', { summary: "An erasure's progress", permission: 'project:manage', response: erasureSchema })
  async read(@Caller() { project }: Principal, @Param('id') id: string): Promise<ErasureView> {
    const erasure = erasureSchema.shape.id.safeParse(id).success && (await this.erasures.find(project.id, id));
    if (!erasure) throw new Problem(404, `The project ${project.name} has no erasure "${id}".`);
    return erasure;
  }

  /** Such an erasure would report success, and leave the runs that it was meant for. */
  private async refuseIfRedacted(projectId: number, metadata: Record<string, string>): Promise<void> {
    if ((await this.privacy.of(projectId)).redactor.json(metadata) === metadata) return;
    throw new Problem(
      409,
      'The project redacts this value, so runs are stored without it and cannot be found by it. ' +
        "If it is a user's or a conversation's id, erase that user or conversation. " +
        'To erase runs from before the rule, turn it off for as long as this request takes.',
    );
  }
}
