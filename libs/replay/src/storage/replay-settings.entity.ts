import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An agent's `replay` setting, and the state of its schedule of self-runs. */
@Entity('replay_settings')
export class StoredReplaySettings {
  @PrimaryColumn('integer') agent_id!: number;
  @Column('integer') project_id!: number;
  /** Null while replay is off or has no schedule. */
  @Column('integer', { nullable: true }) schedule_seconds!: number | null;
  @Column('timestamptz', { nullable: true }) next_run_at!: Date | null;
  /** Self-runs that have failed in a row. */
  @Column('integer') failures!: number;
  @Column('timestamptz', { nullable: true }) suspended_at!: Date | null;
  /** The `ReplaySettings`, encrypted because they hold keys and prompts. */
  @Column('bytea') body!: Buffer;
}
