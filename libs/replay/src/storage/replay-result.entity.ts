import type { CallMeasures, Pair } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** One session in one replay. It begins as a copy of the session, which may be deleted meanwhile. */
@Entity('replay_results')
export class ReplayResult {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('uuid') replay_id!: string;
  @Column('integer') project_id!: number;
  @Column('integer') agent_id!: number;
  @Column('uuid') session_id!: string;
  @Column('bigint') sequence!: number;
  @Column('text') run_id!: string;
  @Column('text') environment!: string;
  @Column('text') model!: string;
  @Column('json') measures!: CallMeasures;
  /** The comparison of the recorded and the new answer. Null until the session has been sent. */
  @Column('json', { nullable: true }) pair!: Pair | null;
  @Column('timestamptz') created_at!: Date;
  /** Encrypted: a `SessionText` while `pair` is null, and then a `PairText`. */
  @Column('bytea') body!: Buffer;
}
