import type { ReleaseBudget } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A change of version that a person has announced as intended. */
@Entity('releases')
export class Release {
  @PrimaryColumn('integer') agent_id!: number;
  @PrimaryColumn('text') field!: string;
  @PrimaryColumn('text') value!: string;
  @Column('double precision') soak_minutes!: number;
  /** Only what a person has set. `fullBudget` fills in the defaults. */
  @Column('json') budget!: ReleaseBudget;
  @Column('timestamptz') announced_at!: Date;
  @Column('timestamptz') expires_at!: Date;
}
