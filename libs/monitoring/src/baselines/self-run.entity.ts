import type { Summary } from '@agentdrift/engine';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What the latest self-run, a replay of an agent's sessions against the agent itself, measured in one environment. */
@Entity('self_run_measurements')
export class SelfRunMeasurement {
  @PrimaryColumn('integer') environment_id!: number;
  @Column('timestamptz') measured_at!: Date;
  /** The period of the agent's scheduled self-runs, if it has a schedule now. */
  @Column('integer', { nullable: true }) schedule_seconds!: number | null;
  @Column('json') signals!: Summary['signals'];
}
