import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A `BatchPlace` with its `BatchProgress`. */
@Entity('consumer_attempts')
export class ConsumerAttempt {
  @PrimaryColumn('text') consumer!: string;
  @Column('text') first_message!: string;
  @Column('integer') done!: number;
  @Column('integer') tries!: number;
}
