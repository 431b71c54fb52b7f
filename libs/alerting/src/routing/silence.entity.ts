import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('silences')
export class StoredSilence {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  /** This and `environment` are patterns of names. */
  @Column('text') agent!: string;
  @Column('text') environment!: string;
  @Column('text') comment!: string;
  @Column('text') created_by!: string;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz') ends_at!: Date;
}
