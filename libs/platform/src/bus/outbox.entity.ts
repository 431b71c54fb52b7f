import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity('outbox')
export class OutboxRow {
  @PrimaryGeneratedColumn({ type: 'bigint' }) id!: number;
  @Column('text') topic!: string;
  @Column('integer') project_id!: number;
  @Column('json') item!: object;
}
