import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What replays to an agent were charged on the latest UTC day that had any. */
@Entity('replay_spending')
export class ReplaySpending {
  @PrimaryColumn('integer') agent_id!: number;
  @Column('date') day!: string;
  @Column('numeric') usd!: string;
}
