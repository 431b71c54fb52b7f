import type { MemberView, Role } from '@agentdrift/contracts';
import { Column, Entity, JoinColumn, ManyToOne, PrimaryGeneratedColumn } from 'typeorm';
import { Project } from './project.entity.js';

@Entity('members')
export class Member {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  @ManyToOne(() => Project) @JoinColumn({ name: 'project_id' }) project!: Project;
  @Column('text') kind!: MemberView['kind'];
  @Column('text') name!: string;
  @Column('text') role!: Role;
  @Column('timestamptz', { default: () => 'now()' }) created_at!: Date;
}
