import { ProjectRepository } from '@agentdrift/access';
import { type PipelineLag, SECOND_MS } from '@agentdrift/contracts';
import { VerdictRepository } from '@agentdrift/monitoring';
import { Config } from '@agentdrift/platform';
import { ArrivalRepository, PipelineRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { AlertCursorRepository } from '../incidents/alert-cursor.repository.js';

/** Reads the pipeline's lag from Postgres alone, so it works while Kafka or any other service is down. */
@Injectable()
export class LagReader {
  constructor(
    private readonly config: Config,
    private readonly projects: ProjectRepository,
    private readonly pipeline: PipelineRepository,
    private readonly arrivals: ArrivalRepository,
    private readonly verdicts: VerdictRepository,
    private readonly cursors: AlertCursorRepository,
  ) {}

  async of(projectId: number): Promise<PipelineLag> {
    return (await this.read(projectId))(projectId);
  }

  async ofEveryProject(): Promise<Map<number, PipelineLag>> {
    const projects = await this.projects.list();
    const lagOf = await this.read();
    return new Map(projects.map(({ id }) => [id, lagOf(id)]));
  }

  /**
   * A project's lag is the age of the oldest thing that waits at any stage. The stages are read in the order in which a
   * trace passes them, so that one that moves on between two reads is not missed.
   */
  private async read(onlyProjectId?: number): Promise<(projectId: number) => PipelineLag> {
    const { knownTo } = await this.pipeline.progress();
    const unjudged = await this.arrivals.waitingSince(onlyProjectId);
    const unalerted = await this.verdicts.oldestAfter(await this.cursors.behind(onlyProjectId));
    const now = Date.now();
    return (id) => {
      const handledTo = Math.min(knownTo, unjudged.get(id) ?? now, unalerted.get(id) ?? now);
      const lagMs = Math.max(0, Math.round(now - handledTo));
      return { lagMs, behind: lagMs > this.config.settings.AGENTDRIFT_MAX_LAG_SECONDS * SECOND_MS };
    };
  }
}
