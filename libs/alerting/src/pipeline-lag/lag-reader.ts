import { type PipelineLag, SECOND_MS } from '@agentdrift/contracts';
import { Config } from '@agentdrift/platform';
import { PipelineRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

/** Reads the pipeline's lag from Postgres alone, so it answers whichever service or server is away. */
@Injectable()
export class LagReader {
  constructor(
    private readonly config: Config,
    private readonly pipeline: PipelineRepository,
  ) {}

  async of(projectId: number): Promise<PipelineLag> {
    return this.lagSince((await this.pipeline.handledTo(projectId)).get(projectId) ?? Date.now());
  }

  async ofEveryProject(): Promise<Map<number, PipelineLag>> {
    return new Map(Array.from(await this.pipeline.handledTo(), ([id, at]) => [id, this.lagSince(at)]));
  }

  private lagSince(handledTo: number): PipelineLag {
    const lagMs = Math.max(0, Math.round(Date.now() - handledTo));
    return { lagMs, behind: lagMs > this.config.settings.AGENTDRIFT_MAX_LAG_SECONDS * SECOND_MS };
  }
}
