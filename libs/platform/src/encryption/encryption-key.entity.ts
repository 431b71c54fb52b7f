import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How far one pass over all the sealed columns has come. */
export interface Resealing {
  /** Unix milliseconds, by the database's clock. */
  startedAt: number;
  finishedColumns: string[];
  /** The column in hand. A pass that does not name it does that column again from its start. */
  column?: string;
  /** The primary key of the last row that was read in it. */
  after: (string | number)[] | null;
  resealed: number;
  /** Values that their key would not open, which are left as they are. */
  unreadable: number;
}

/** A key that stored data may be encrypted with. The secret itself is never stored. */
@Entity('encryption_keys')
export class EncryptionKey {
  @PrimaryColumn('text') id!: string;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz') last_used_at!: Date;
  /** The unfinished pass that moves data to this key. */
  @Column('json', { nullable: true }) resealing!: Resealing | null;
}
