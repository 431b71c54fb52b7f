import type { AuditEntry, AuditKind } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('audit_entries')
export class StoredAuditEntry {
  @PrimaryGeneratedColumn('identity', { type: 'bigint', generatedIdentity: 'ALWAYS' }) id!: number;
  @Column('timestamptz') at!: Date;
  /** Null, like the name, for an entry about the whole installation. */
  @Column('integer', { nullable: true }) project_id!: number | null;
  @Column('text', { nullable: true }) project!: string | null;
  @Column('text') actor!: string;
  @Column('text') kind!: AuditKind;
  @Column('text') action!: string;
  @Column('text') summary!: string;
  @Column('json') target!: AuditEntry['target'];
  @Column('json') details!: object;
  /** False until the request has succeeded. */
  @Column('boolean') confirmed!: boolean;
}
