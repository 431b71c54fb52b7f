import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('dead_letters')
export class DeadLetterRow {
  /** Derived from the project, the origin and the message's time, so a redelivered message has the same id. */
  @PrimaryColumn('text') id!: string;
  /** Null if the message does not show whose it is. */
  @Column('integer', { nullable: true }) project_id!: number | null;
  @Column('text') origin!: string;
  @Column('text') reason!: string;
  /** The size of the message's value. */
  @Column('integer') bytes!: number;
  @Column('timestamptz') created_at!: Date;
  /** The whole `DeadLetter`, as sealed JSON. */
  @Column('bytea') body!: Buffer;
}
