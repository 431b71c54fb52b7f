import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('projects')
export class Project {
  @PrimaryGeneratedColumn() id!: number;
  @Column('text') name!: string;
  /** Null takes the installation's default. */
  @Column('integer', { nullable: true }) traces_per_second!: number | null;
  @Column('timestamptz', { default: () => 'now()' }) created_at!: Date;
}
