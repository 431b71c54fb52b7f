import { Column, Entity, PrimaryColumn } from 'typeorm';

/** One revision of an agent's `config` setting. */
@Entity('agent_configs')
export class AgentConfig {
  @PrimaryColumn('integer') agent_id!: number;
  @PrimaryColumn('integer') revision!: number;
  @Column('integer') project_id!: number;
  @Column('timestamptz') saved_at!: Date;
  @Column('text') saved_by!: string;
  /** Encrypted JSON. */
  @Column('bytea') body!: Buffer;
}
