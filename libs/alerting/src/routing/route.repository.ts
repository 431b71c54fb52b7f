import type { AlertRoute } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { StoredRoutes } from './route.entity.js';

@Injectable()
export class RouteRepository {
  constructor(private readonly database: Database) {}

  async list(projectId: number, tx: Transaction = this.database.manager): Promise<AlertRoute[]> {
    return (await tx.findOneBy(StoredRoutes, { project_id: projectId }))?.routes ?? [];
  }

  async replace(tx: Transaction, projectId: number, routes: AlertRoute[]): Promise<void> {
    await tx.upsert(StoredRoutes, { project_id: projectId, routes }, ['project_id']);
  }
}
