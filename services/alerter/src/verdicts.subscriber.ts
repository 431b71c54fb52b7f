import { IncidentService, IncidentRepository, NoticeRouter } from '@agentdrift/alerting';
import { type Verdict, VERDICTS } from '@agentdrift/contracts';
import { DeadLetters } from '@agentdrift/intake';
import { type Batch, itemsByProject, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

/** Keeps the lock short, and lets a backlog's first notices go while the rest is read. */
const VERDICTS_PER_ROUND = 25;

@Controller()
export class VerdictsSubscriber {
  constructor(
    private readonly router: NoticeRouter,
    private readonly incidents: IncidentRepository,
    private readonly keeper: IncidentService,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Subscribe(VERDICTS)
  async receive({ parcels, foreign }: Batch<Verdict>): Promise<void> {
    await this.deadLetters.keepUnopened(foreign);
    for (const [projectId, verdicts] of itemsByProject(parcels)) {
      while (verdicts.length > 0) {
        await this.router.round(projectId, async (round) => {
          for (const verdict of verdicts.splice(0, VERDICTS_PER_ROUND))
            await this.keeper.hear(round, await this.incidents.asStored(round.tx, projectId, verdict));
        });
      }
    }
  }
}
