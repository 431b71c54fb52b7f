import type { IntegrationType } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('integrations')
export class StoredIntegration {
  @PrimaryGeneratedColumn() id!: number;
  @Column('integer') project_id!: number;
  /** Null once it is retired: deleted by a user, but kept until its closing notices have been sent. */
  @Column('text', { nullable: true }) name!: string | null;
  @Column('text') type!: IntegrationType;
  /** The host or the mail addresses, which are safe to show. */
  @Column('text') destination!: string;
  @Column('boolean') disabled!: boolean;
  /** Set by a `Retry-After`. None of its deliveries is sent before this time. */
  @Column('timestamptz', { nullable: true }) paused_until!: Date | null;
  /** How its latest attempt failed. Null after a success, and after it is saved again. */
  @Column('text', { nullable: true }) failure!: string | null;
  @Column('timestamptz') created_at!: Date;
  /** A `StoredTarget`, encrypted. */
  @Column('bytea') body!: Buffer;
}
