import type { DriftStatus, Judgement } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('agents')
export class Agent {
  @PrimaryGeneratedColumn() id!: number;
  @Column('integer') project_id!: number;
  @Column('text') name!: string;
  /** Only what a person has set. `settingsOf` fills in the defaults. */
  @Column('json') settings!: Record<string, unknown>;
  /** Stored runs, apart from those that are still among the arrivals. */
  @Column('bigint') runs!: number;
  @Column('timestamptz', { nullable: true }) last_run_at!: Date | null;
  /** This and the next two are those of the worst environment. */
  @Column('text') status!: DriftStatus;
  @Column('real') score!: number;
  @Column('json', { nullable: true }) judgement!: Judgement | null;
  @Column('integer') verdict_sequence!: number;
  /** When it needs a look even if no run arrives. */
  @Column('timestamptz', { nullable: true }) look_wanted_at!: Date | null;
  /** No look comes sooner. */
  @Column('timestamptz') next_look_at!: Date;
  /** Until then, a detector may make it wait longer, to spread its time over many busy agents. */
  @Column('timestamptz') busy_until!: Date;
  @Column('timestamptz') created_at!: Date;
}
