import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Remembers a run that was dropped for a reused id, so that it is not counted again when it is resent. */
@Entity('dropped_runs')
export class DroppedRun {
  @PrimaryColumn('uuid') digest!: string;
  @Column('timestamptz') dropped_at!: Date;
}
