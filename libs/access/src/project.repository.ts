import { Database } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { accessCache } from './access-cache.js';
import { Project } from './project.entity.js';

@Injectable()
export class ProjectRepository {
  private readonly byName = accessCache((name) => this.database.manager.findOneBy(Project, { name }));

  constructor(private readonly database: Database) {}

  find(name: string): Promise<Project | undefined> {
    return this.byName.fetch(name);
  }

  list(): Promise<Project[]> {
    return this.database.manager.find(Project, { order: { name: 'ASC' } });
  }

  /** Gives undefined if there is no such project. */
  async setRateLimit(name: string, tracesPerSecond: number | null): Promise<Project | undefined> {
    await this.database.manager.update(Project, { name }, { traces_per_second: tracesPerSecond });
    this.byName.delete(name);
    return this.find(name);
  }

  /** Gives undefined if the name is taken. */
  async create(name: string): Promise<Project | undefined> {
    const insert = this.database.createQueryBuilder().insert().into(Project).values({ name });
    const { raw } = await insert.orIgnore().returning('*').updateEntity(false).execute();
    return (raw as Project[])[0];
  }
}
