import type { ReplayAssessment, ReplayStatus, ReplayView } from '@agentdrift/contracts';
import type { Summary } from '@agentdrift/engine';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A completed self-run's signals, by the id of the environment that the sessions came from. */
export type Measurements = Record<number, Summary['signals']>;

/** A job that sends the source agent's sessions to the target agent's endpoint. */
@Entity('replays')
export class StoredReplay {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  @Column('integer') source_id!: number;
  @Column('integer') target_id!: number;
  @Column('text', { nullable: true }) variant!: string | null;
  /** Null takes the sessions of every environment. */
  @Column('text', { nullable: true }) environment!: string | null;
  /** Computed by Postgres: the source is the target, and there is no variant. */
  @Column({ type: 'boolean', insert: false, update: false }) self_run!: boolean;
  @Column('text') trigger!: ReplayView['trigger'];
  @Column('text') requested_by!: string;
  @Column('text') status!: ReplayStatus;
  /** Goes up each time that a worker claims it. */
  @Column('integer') attempt!: number;
  /** How many workers have died on it. */
  @Column('integer') takeovers!: number;
  @Column('timestamptz', { nullable: true }) leased_until!: Date | null;
  /** A hash of the endpoint, models and variant that its results came from. */
  @Column('text', { nullable: true }) target_digest!: string | null;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz', { nullable: true }) started_at!: Date | null;
  @Column('timestamptz', { nullable: true }) finished_at!: Date | null;
  /** This and the next four count sessions. */
  @Column('integer') total!: number;
  @Column('integer') done!: number;
  @Column('integer') errors!: number;
  /** Those whose answers have a semantic distance. */
  @Column('integer') measured!: number;
  @Column('integer') passed!: number;
  @Column('double precision') distance_sum!: number;
  /** Null once the cost of any call is unknown. */
  @Column('numeric', { nullable: true }) cost_usd!: string | null;
  /** What counts against its limits, which includes the worst case of each call that has no known cost. */
  @Column('numeric') charged_usd!: string;
  @Column('bigint') charged_tokens!: number;
  @Column('text', { nullable: true }) failure_reason!: string | null;
  @Column('json', { nullable: true }) assessment!: ReplayAssessment | null;
  @Column('json', { nullable: true }) measurements!: Measurements | null;
}
