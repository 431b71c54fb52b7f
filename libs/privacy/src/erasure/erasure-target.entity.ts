import { Entity, PrimaryColumn } from 'typeorm';

/** A run or an OTLP trace that a running erasure has found. */
@Entity('erasure_targets')
export class ErasureTarget {
  @PrimaryColumn('uuid') erasure_id!: string;
  /** Whether `run_id` is the id of an OTLP trace. */
  @PrimaryColumn('boolean') of_spans!: boolean;
  @PrimaryColumn('text') run_id!: string;
}
