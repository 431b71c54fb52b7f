import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('otlp_traces')
export class OtlpTraceRow {
  @PrimaryColumn('integer') project_id!: number;
  @PrimaryColumn('uuid') trace_id!: string;
  /** The blocks that hold its spans, one for each delivery. */
  @Column('bigint', { array: true }) block_ids!: number[];
  /** When to stop waiting for more spans, and also the lease of the replica that closes it. Null if it lacks none. */
  @Column('timestamptz', { nullable: true }) due_at!: Date | null;
  /** The start of its earliest step that lacks a root, in Unix microseconds. */
  @Column('double precision', { nullable: true }) open_since_us!: number | null;
  @Column('timestamptz') created_at!: Date;
}
