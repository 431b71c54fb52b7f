import type { ClockState } from '@agentdrift/engine';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What has been learnt about the clocks of an environment's senders. */
@Entity('clocks')
export class Clock {
  @PrimaryColumn('integer') environment_id!: number;
  @Column('json') state!: ClockState;
  /** Runs from before this time, in Unix milliseconds, were filed by a wrong clock. */
  @Column('bigint', { nullable: true }) corrected_from_ms!: number | null;
}
