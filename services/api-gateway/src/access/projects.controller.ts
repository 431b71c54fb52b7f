import {
  type NewProject,
  newProjectSchema,
  projectListSchema,
  projectSchema,
  type ProjectView,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/runtime';
import { type Project, ProjectRepository } from '@agentdrift/store';
import { Body, Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

const view = ({ name, created_at }: Project): ProjectView => ({
  name,
  created_at: created_at.toISOString(),
  traces_per_second: null,
});

@ApiTags('Access')
@Controller(`${API_ROOT}/projects`)
export class ProjectsController {
  constructor(private readonly projects: ProjectRepository) {}

  @Endpoint('GET', '', { summary: 'List projects', permission: 'installation:manage', response: projectListSchema })
  async list(): Promise<{ projects: ProjectView[] }> {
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
}
