import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The stored form of a `Cell`. Times are Unix milliseconds. */
@Entity('summaries')
export class SummaryRow {
  @PrimaryColumn('integer') environment_id!: number;
  @PrimaryColumn('integer') width_minutes!: number;
  /** This and `value` are both `TOTAL` in the row that holds all of a bucket's runs. */
  @PrimaryColumn('text') field!: string;
  @PrimaryColumn('bigint') bucket_ms!: number;
  @PrimaryColumn('text') value!: string;
  @Column('bigint') runs!: number;
  @Column('bigint') first_ms!: number;
  @Column('bigint') last_ms!: number;
  @Column('timestamptz') written_at!: Date;
  /** The engine's `Summary`, as JSON. */
  @Column('text') summary!: string;
}
