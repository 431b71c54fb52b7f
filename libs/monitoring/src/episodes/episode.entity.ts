import type { StoredEpisode } from '@agentdrift/contracts';
import type { WatchedEpisode } from '@agentdrift/engine';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export type EpisodeSummaries = Pick<WatchedEpisode, 'baseline' | 'current'>;

/** The plain columns repeat the parts of `episode` that queries filter and sort by. */
@Entity('episodes')
export class EpisodeRow {
  @PrimaryColumn('uuid') id!: string;
  @Column('integer') environment_id!: number;
  @Column('integer') project_id!: number;
  /** The watch's own number for the episode, unique in its environment. */
  @Column('integer') ordinal!: number;
  /** It was found in imported history, so it does not alert. */
  @Column('boolean') past!: boolean;
  @Column('timestamptz') onset_at!: Date;
  @Column('timestamptz', { nullable: true }) resolved_at!: Date | null;
  @Column('timestamptz') found_at!: Date;
  @Column('json') episode!: StoredEpisode;
  /** Of the baseline and of the runs since the onset, for the episode's report. */
  @Column('json') summaries!: EpisodeSummaries;
}
