import type { EpisodeView, Report, StoredEpisode } from '@agentdrift/contracts';
import { compare, scoreFindings } from '@agentdrift/engine';
import { Injectable } from '@nestjs/common';
import { EpisodeRepository } from './episode.repository.js';

@Injectable()
export class EpisodeViews {
  constructor(private readonly episodes: EpisodeRepository) {}

  async view(projectId: number, episode: StoredEpisode): Promise<EpisodeView> {
    return { ...episode, coinciding: await this.episodes.coinciding(projectId, episode) };
  }

  /** The report has the episode's own findings, over the tables of its baseline and the runs since its onset. */
  async withReport(projectId: number, id: string): Promise<{ view: EpisodeView; report: Report } | undefined> {
    const found = await this.episodes.find(projectId, id);
    if (!found) return undefined;
    const { findings, explanation } = found.episode;
    const tables = compare(found.summaries.baseline, found.summaries.current);
    const signals = tables.signals.map((row) => ({
      ...row,
      severity: findings.find(({ signal }) => signal === row.signal)?.severity ?? null,
    }));
    return {
      view: await this.view(projectId, found.episode),
      report: { ...tables, status: 'drift', findings, ...scoreFindings(findings), signals, explanation },
    };
  }
}
