import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An OTLP trace whose later spans are dropped. */
@Entity('erased_traces')
export class ErasedTrace {
  @PrimaryColumn('integer') project_id!: number;
  /** The SHA-256 of the trace's id. */
  @PrimaryColumn('bytea') digest!: Buffer;
  @Column('timestamptz') erased_at!: Date;
}
