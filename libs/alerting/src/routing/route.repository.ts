import type { AlertRoute } from '@agentdrift/contracts';
import { Database, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';

@Injectable()
export class RouteRepository {
  constructor(private readonly database: Database) {}

  async list(projectId: number, tx: Transaction = this.database.manager): Promise<AlertRoute[]> {
    const sql = 'SELECT routes FROM alert_routes WHERE project_id = $1';
    return (await tx.query<{ routes: AlertRoute[] }[]>(sql, [projectId]))[0]?.routes ?? [];
  }

  async replace(tx: Transaction, projectId: number, routes: AlertRoute[]): Promise<void> {
    await tx.query(
      'INSERT INTO alert_routes (project_id, routes) VALUES ($1, $2) ON CONFLICT (project_id) DO UPDATE SET routes = $2',
      [projectId, JSON.stringify(routes)],
    );
  }
}
