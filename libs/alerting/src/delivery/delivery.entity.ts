import type { DeliveryState, Notice } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** One notice for one integration. */
@Entity('deliveries')
export class StoredDelivery {
  /** The order in which they were queued. */
  @PrimaryGeneratedColumn({ type: 'bigint' }) position!: number;
  @Column('uuid') id!: string;
  @Column('integer') project_id!: number;
  @Column('integer', { nullable: true }) agent_id!: number | null;
  /** Null if no route matched, or once the integration is deleted. */
  @Column('integer', { nullable: true }) integration_id!: number | null;
  /** The integration's name, which stays in the log after it is deleted. */
  @Column('text', { nullable: true }) integration!: string | null;
  @Column('uuid', { nullable: true }) incident_id!: string | null;
  @Column('uuid') notice_id!: string;
  @Column('boolean') page!: boolean;
  @Column('text') state!: DeliveryState;
  /** Why it was skipped, or how its latest attempt failed. */
  @Column('text', { nullable: true }) detail!: string | null;
  @Column('integer') attempts!: number;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz', { nullable: true }) delivered_at!: Date | null;
  /** When to send it next, or null if never. A delivered one is due again if Alertmanager needs it refreshed. */
  @Column('timestamptz', { nullable: true }) due_at!: Date | null;
  @Column('timestamptz', { nullable: true }) leased_until!: Date | null;
  /** An attempt that fails after this time is the last. */
  @Column('timestamptz') give_up_at!: Date;
  /** When a person last asked for it to be sent again. */
  @Column('timestamptz', { nullable: true }) redelivered_at!: Date | null;
  /** A closing notice that outlives its erased agent, until it has been sent. */
  @Column('boolean') of_erased_agent!: boolean;
  @Column('json') notice!: Notice;
}
