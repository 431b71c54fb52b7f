import type { Verdict } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One change of an environment's status or findings. */
@Entity('verdicts')
export class VerdictRow {
  @PrimaryColumn('integer') agent_id!: number;
  /** Counts up from 1 over all of the agent's environments. */
  @PrimaryColumn('integer') sequence!: number;
  @Column('timestamptz') created_at!: Date;
  @Column('json') verdict!: Verdict;
}
