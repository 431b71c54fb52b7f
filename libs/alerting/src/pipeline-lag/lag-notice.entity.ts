import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A project that has been sent `pipeline.behind`, and not yet `pipeline.recovered`. */
@Entity('pipeline_notices')
export class LagNotice {
  @PrimaryColumn('integer') project_id!: number;
  @Column('timestamptz') behind_since!: Date;
}
