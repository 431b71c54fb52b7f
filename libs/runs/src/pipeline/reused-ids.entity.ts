import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How many of an environment's runs were dropped for a reused id, since the last whole day without any. */
@Entity('reused_ids')
export class ReusedIdCount {
  @PrimaryColumn('integer') environment_id!: number;
  @Column('bigint') runs!: number;
  @Column('timestamptz') first_at!: Date;
  @Column('timestamptz') last_at!: Date;
}
