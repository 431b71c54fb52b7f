import type { Summary } from '@agentdrift/engine';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A baseline chosen by a person. It holds its own summary, so it outlives its runs. */
@Entity('pins')
export class Pin {
  @PrimaryColumn('integer') environment_id!: number;
  @Column('timestamptz') range_from!: Date;
  @Column('timestamptz') range_to!: Date;
  @Column('timestamptz') pinned_at!: Date;
  @Column('text') pinned_by!: string;
  @Column('json') summary!: Summary;
}
