import type { CallMeasures } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

/** A captured model call. */
@Entity('replay_sessions')
export class ReplaySession {
  @PrimaryGeneratedColumn('uuid') id!: string;
  /** The order of capture, assigned by Postgres. */
  @Column({ type: 'bigint', insert: false, update: false }) sequence!: number;
  @Column('integer') project_id!: number;
  @Column('integer') agent_id!: number;
  @Column('text') run_id!: string;
  @Column('text') span_id!: string;
  @Column('text') environment!: string;
  @Column('text') model!: string;
  @Column('json') measures!: CallMeasures;
  @Column('timestamptz') created_at!: Date;
  /** A `SessionText`, encrypted. */
  @Column('bytea') body!: Buffer;
}
