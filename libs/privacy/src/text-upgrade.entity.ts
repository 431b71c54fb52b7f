import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Cursor, TextUpgradeStage } from './stages.js';

/** A project that still has free text stored in the clear. */
@Entity('text_upgrades')
export class PendingTextUpgrade {
  @PrimaryColumn('integer') project_id!: number;
  @Column('text', { nullable: true }) stage!: TextUpgradeStage | null;
  @Column('json', { nullable: true }) cursor!: Cursor;
}
