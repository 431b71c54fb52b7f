import type { NewErasure } from '@agentdrift/contracts';
import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import type { Cursor, ErasureStage } from '../stages.js';

@Entity('erasures')
export class ErasureRecord {
  @PrimaryGeneratedColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  @Column('text') kind!: NewErasure['kind'];
  /** As much of the subject as may be shown. */
  @Column('text') subject!: string;
  /** The whole subject, encrypted. It is kept for as long as a redelivered message could bring the data back. */
  @Column('bytea', { nullable: true }) tombstone!: Buffer | null;
  /** How many runs it has deleted so far. */
  @Column('bigint') runs!: number;
  @Column('text', { nullable: true }) stage!: ErasureStage | null;
  @Column('json', { nullable: true }) cursor!: Cursor;
  /** Its next batch comes no sooner. */
  @Column('timestamptz') resume_at!: Date;
  @Column('text') requested_by!: string;
  @Column('timestamptz') requested_at!: Date;
  /** Set a moment ahead, to when every replica will have learnt that it is over. */
  @Column('timestamptz', { nullable: true }) finished_at!: Date | null;
}
