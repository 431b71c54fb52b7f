import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Database } from '../database.js';
import { Project } from './project.entity.js';

const CACHE_MS = 2000;

@Injectable()
export class ProjectRepository {
  private readonly byName = new LRUCache<string, Project>({
    max: 10_000,
    ttl: CACHE_MS,
    fetchMethod: async (name) => (await this.database.manager.findOneBy(Project, { name })) ?? undefined,
  });

  constructor(private readonly database: Database) {}

  find(name: string): Promise<Project | undefined> {
    return this.byName.fetch(name);
  }

  list(): Promise<Project[]> {
    return this.database.manager.find(Project, { order: { name: 'ASC' } });
  }

  /** Gives undefined if the name is taken. */
  async create(name: string): Promise<Project | undefined> {
    const sql = 'INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING RETURNING *';
    return (await this.database.query<Project[]>(sql, [name]))[0];
  }
}
