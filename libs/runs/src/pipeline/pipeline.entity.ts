import { Column, Entity, PrimaryColumn } from 'typeorm';

/** How far the installation has read its topics. The table has one row. */
@Entity('pipeline')
export class Pipeline {
  @PrimaryColumn('boolean') single!: true;
  /** Every trace that was ingested before this time is stored. It is infinity in local mode, which has no topics. */
  @Column('timestamptz') read_to!: Date;
  /** When every partition with unread messages was last seen to move. */
  @Column('timestamptz') moved_at!: Date;
  /** When an ingest process last said that it can take traces. */
  @Column('timestamptz', { name: 'door_open_at', nullable: true }) ingest_up_at!: Date | null;
  /** When ingest last came back after being down. */
  @Column('timestamptz', { name: 'door_reopened_at', nullable: true }) ingest_back_at!: Date | null;
}
