import type { Fingerprint } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn, PrimaryGeneratedColumn } from 'typeorm';

/** Changes to one environment's stored runs that its summaries and watch have not yet taken in. */
@Entity('arrivals')
export class Arrival {
  @PrimaryColumn('integer') agent_id!: number;
  @PrimaryGeneratedColumn('identity', { type: 'bigint' }) id!: number;
  @Column('integer') environment_id!: number;
  @Column('text') kind!: 'new' | 'revised' | 'removed';
  /** The change in the number of stored runs, counted or not. */
  @Column('integer') run_delta!: number;
  @Column('text', { nullable: true }) segment_by!: string | null;
  /** Those of the runs that count; null if none does. Their agent and environment are those of the row. */
  @Column('json', { nullable: true }) fingerprints!: Partial<Fingerprint>[] | null;
  /** The size of `fingerprints`, so that a read can be bounded beforehand. */
  @Column('integer') bytes!: number;
  /** When the latest of the runs was ingested. */
  @Column('timestamptz') received_at!: Date;
  /** The row waits until the pipeline has stored all that was ingested up to this time. */
  @Column('timestamptz') held_until!: Date;
  @Column('timestamptz') stored_at!: Date;
}
