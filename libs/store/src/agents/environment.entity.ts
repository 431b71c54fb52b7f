import type { Judgement } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** One agent's traffic in one environment: the unit that is summarised and watched. */
@Entity('environments')
export class Environment {
  @PrimaryGeneratedColumn() id!: number;
  @Column('integer') agent_id!: number;
  @Column('text') name!: string;
  @Column('bigint') runs!: number;
  @Column('timestamptz', { nullable: true }) last_run_at!: Date | null;
  /** Null until the first look. */
  @Column('json', { nullable: true }) judgement!: Judgement | null;
  /** Its latest run arrived within an hour of ending, so it is traffic and not history being filled in. */
  @Column('boolean') live!: boolean;
  /** History arrived out of order, so the watch has to read the stored runs again. */
  @Column('boolean') needs_rebuild!: boolean;
}

export interface EnvironmentRef {
  id: number;
  name: string;
  /** The agent's name. */
  agent: string;
}
