import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('watches')
export class WatchRow {
  @PrimaryColumn('integer') environment_id!: number;
  /** The engine's `StoredWatch`, as JSON compressed with Brotli. */
  @Column('bytea') state!: Buffer;
  /** The format version of `state`. */
  @Column('smallint') format!: number;
}
