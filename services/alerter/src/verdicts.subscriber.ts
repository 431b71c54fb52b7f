import { type Verdict, VERDICTS } from '@agentdrift/contracts';
import { type Batch, DeadLetters, itemsByProject, Subscribe } from '@agentdrift/runtime';
import { IncidentRepository } from '@agentdrift/store';
import { Controller } from '@nestjs/common';
import { IncidentKeeper } from './incidents/incident-keeper.js';
import { PostRoom } from './incidents/post-room.js';

/** Keeps the lock short, and lets a backlog's first notices go while the rest is read. */
const VERDICTS_PER_ROUND = 25;

@Controller()
export class VerdictsSubscriber {
  constructor(
    private readonly postRoom: PostRoom,
    private readonly incidents: IncidentRepository,
    private readonly keeper: IncidentKeeper,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Subscribe(VERDICTS)
  async receive({ parcels, foreign }: Batch<Verdict>): Promise<void> {
    await this.deadLetters.keepUnopened(foreign);
    for (const [projectId, verdicts] of itemsByProject(parcels)) {
      while (verdicts.length > 0) {
        await this.postRoom.round(projectId, async (round) => {
          for (const verdict of verdicts.splice(0, VERDICTS_PER_ROUND))
            await this.keeper.hear(round, await this.incidents.asStored(round.tx, projectId, verdict));
        });
      }
    }
  }
}
