import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Incident, IncidentKind, RecipientState } from './incident.js';

/** An open incident. The other columns repeat parts of `incident`, so that queries need not parse it. */
@Entity('incidents')
export class StoredIncident {
  @PrimaryColumn('uuid') id!: string;
  @Column('integer') project_id!: number;
  @Column('integer') agent_id!: number;
  @Column('text') environment!: string;
  @Column('text') kind!: IncidentKind;
  @Column('integer', { nullable: true }) first_ordinal!: number | null;
  @Column('jsonb') told!: RecipientState[];
  /** When to check next whether a notice is due, even if no verdict arrives. */
  @Column('timestamptz') review_at!: Date;
  @Column('json') incident!: Incident;
}
