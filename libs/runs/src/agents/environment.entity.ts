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
  /** The latest end of a run, which for a long one is well after `last_run_at`. */
  @Column('timestamptz', { nullable: true }) last_ended_at!: Date | null;
  /** When a live run was last ingested. */
  @Column('timestamptz', { nullable: true }) last_received_at!: Date | null;
  /** For a sender that saves its runs up and uploads them now and then, the time between two uploads. */
  @Column('integer') upload_pause_ms!: number;
  /** When the open episode was found in a backlog, for as long as its alert waits for the rest of that. */
  @Column('timestamptz', { nullable: true }) backlog_found_at!: Date | null;
  /** Null until the first look. */
  @Column('json', { nullable: true }) judgement!: Judgement | null;
  /** Its latest run arrived within an hour of ending, so it is traffic and not history being filled in. */
  @Column('boolean') live!: boolean;
  /** History arrived out of order, so the watch has to read the stored runs again. */
  @Column('boolean') needs_rebuild!: boolean;
  /** It was idle when its agent reached the limit of environments. Its runs stay, but it is not watched. */
  @Column('boolean') archived!: boolean;
  /** When it was created, or last taken out of the archive. Null for one from before this was kept. */
  @Column('timestamptz', { nullable: true }) placed_at!: Date | null;
  @Column('timestamptz') created_at!: Date;
}

export interface EnvironmentRef {
  id: number;
  name: string;
  /** The agent's name. */
  agent: string;
}
