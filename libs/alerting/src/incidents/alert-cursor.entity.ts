import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The last of an agent's verdicts that the alerter has handled. */
@Entity('alert_cursors')
export class AlertCursor {
  @PrimaryColumn('integer') agent_id!: number;
  @Column('integer') project_id!: number;
  @Column('integer') sequence!: number;
}
