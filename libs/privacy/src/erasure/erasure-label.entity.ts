import type { Label } from '@agentdrift/engine';
import { Entity, PrimaryColumn } from 'typeorm';

/** A version or metadata value of one of the runs that a running erasure has deleted. */
@Entity('erasure_labels')
export class ErasureLabel {
  @PrimaryColumn('uuid') erasure_id!: string;
  @PrimaryColumn('text') source!: Label['source'];
  @PrimaryColumn('text') field!: string;
  @PrimaryColumn('text') value!: string;
}
