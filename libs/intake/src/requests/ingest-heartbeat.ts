import { SECOND_MS } from '@agentdrift/contracts';
import { answerWithin, Bus, Loops } from '@agentdrift/platform';
import { PipelineRepository } from '@agentdrift/runs';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';

const EVERY_MS = 10 * SECOND_MS;

/** Records that traces can be taken, so that no agent is called silent for a time in which they could not. */
@Injectable()
export class IngestHeartbeat implements OnApplicationBootstrap {
  constructor(
    private readonly bus: Bus,
    private readonly loops: Loops,
    private readonly pipeline: PipelineRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('recording that the door is open', EVERY_MS, async () => {
      await answerWithin(EVERY_MS, this.bus.check());
      await this.pipeline.markIngestUp();
      return false;
    });
  }
}
