import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('trace_blocks')
export class BlockRow {
  @PrimaryGeneratedColumn('identity', { type: 'bigint' }) id!: number;
  @Column('integer') project_id!: number;
  @Column('timestamptz') created_at!: Date;
  @Column('text', { array: true }) run_ids!: string[];
  @Column('bytea') body!: Buffer;
  @Column('boolean') holds_spans!: boolean;
}
