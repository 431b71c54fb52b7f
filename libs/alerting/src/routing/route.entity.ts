import type { AlertRoute } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** All of a project's routes, in one row because their order matters. */
@Entity('alert_routes')
export class StoredRoutes {
  @PrimaryColumn('integer') project_id!: number;
  @Column('json') routes!: AlertRoute[];
}
