import { type Project, ProjectRepository } from '@agentdrift/access';
import {
  nameSchema,
  type NewProject,
  newProjectSchema,
  type ProjectChange,
  projectChangeSchema,
  type ProjectList,
  projectListSchema,
  projectSchema,
  type ProjectView,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

const view = ({ name, created_at, traces_per_second }: Project): ProjectView => ({
  name,
  created_at: created_at.toISOString(),
  traces_per_second,
});

@ApiTags('Access')
@Controller(`${API_ROOT}/projects`)
export class ProjectsController {
  constructor(private readonly projects: ProjectRepository) {}

  @Endpoint('GET', '', { summary: 'List projects', permission: 'installation:manage', response: projectListSchema })
  async list(): Promise<ProjectList> {
    return { projects: (await this.projects.list()).map(view) };
  }

  @Endpoint('POST', '', {
    summary: 'Create a project',
    permission: 'installation:manage',
    response: projectSchema,
    status: 201,
  })
  async create(@Body({ schema: newProjectSchema }) { name }: NewProject): Promise<ProjectView> {
    const project = await this.projects.create(name);
    if (!project) throw new Problem(409, `There is already a project named ${name}.`);
    return view(project);
  }

  @Endpoint('PATCH', ':name', {
    summary: "Set a project's rate limit",
    permission: 'installation:manage',
    response: projectSchema,
  })
  async change(
    @Param('name', { schema: nameSchema }) name: string,
    @Body({ schema: projectChangeSchema }) { traces_per_second }: ProjectChange,
  ): Promise<ProjectView> {
    const project = await this.projects.setRateLimit(name, traces_per_second);
    if (!project) throw new Problem(404, `There is no project named "${name}".`);
    return view(project);
  }
}
