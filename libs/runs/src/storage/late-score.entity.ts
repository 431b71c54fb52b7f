import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The latest score that was sent apart from its run, which may not have arrived yet. */
@Entity('late_scores')
export class LateScoreRow {
  @PrimaryColumn('integer') project_id!: number;
  @PrimaryColumn('text') run_id!: string;
  @Column('double precision') score!: number;
  @Column('timestamptz') created_at!: Date;
}
