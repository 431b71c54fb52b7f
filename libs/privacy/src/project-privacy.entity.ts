import type { PrivacySettings } from '@agentdrift/contracts';
import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('project_privacy')
export class StoredPrivacy {
  @PrimaryColumn('integer') project_id!: number;
  /** Rises with each change of the settings or the tombstones, which tells replicas to read them again. */
  @Column('integer') revision!: number;
  /** Null for the defaults. */
  @Column('json', { nullable: true }) settings!: PrivacySettings | null;
  /** The encrypted key that the project's free text is hashed with. */
  @Column('bytea', { nullable: true }) hash_key!: Buffer | null;
}
