import type { Role } from '@agentdrift/contracts';
import { Column, Entity, JoinColumn, ManyToOne, PrimaryGeneratedColumn } from 'typeorm';
import { Project } from './project.entity.js';

@Entity('api_keys')
export class ApiKey {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  @ManyToOne(() => Project) @JoinColumn({ name: 'project_id' }) project!: Project;
  @Column('text') name!: string;
  @Column('text') role!: Role;
  /** The key's first characters, by which a person can recognise it. */
  @Column('text') prefix!: string;
  @Column('text') hash!: string;
  @Column('timestamptz', { default: () => 'now()' }) created_at!: Date;
  @Column('timestamptz', { nullable: true }) expires_at!: Date | null;
  @Column('timestamptz', { nullable: true }) revoked_at!: Date | null;
}
