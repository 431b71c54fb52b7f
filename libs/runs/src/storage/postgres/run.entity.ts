import type { Fingerprint, Status } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A field of the fingerprint has a column of its own if runs are filtered or sorted by it. The rest are in `details`. */
@Entity('runs')
export class RunRow {
  @PrimaryColumn('integer') project_id!: number;
  @PrimaryColumn('text') run_id!: string;
  @Column('integer') environment_id!: number;
  /** The start that the run is filed at, in Unix microseconds. */
  @Column('bigint') started_us!: number;
  /** The start that its sender gave, where that differs. */
  @Column('bigint', { nullable: true }) stated_us!: number | null;
  @Column('timestamptz') arrived_at!: Date;
  @Column('bigint') block_id!: number;
  @Column('integer') revision!: number;
  @Column('boolean') counted!: boolean;
  @Column('text', { nullable: true }) segment_by!: string | null;
  @Column('text', { nullable: true }) status!: Status | null;
  @Column('text', { nullable: true }) conversation_id!: string | null;
  @Column('text', { nullable: true }) user_id!: string | null;
  /** This and the next are `json`, because `jsonb` would change the order of their keys. */
  @Column('json') versions!: Fingerprint['versions'];
  @Column('json') metadata!: Fingerprint['metadata'];
  @Column('jsonb') tools!: Fingerprint['tools'];
  /** The fingerprint's other fields, by name, without those that are null. */
  @Column('json') details!: Partial<Fingerprint>;
  /** The size of the four JSON columns as text, so that a page can be bounded without reading them. */
  @Column('integer') bytes!: number;
}
