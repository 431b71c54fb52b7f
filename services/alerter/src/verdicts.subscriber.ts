import { IncidentService } from '@agentdrift/alerting';
import { type Verdict, VERDICTS } from '@agentdrift/contracts';
import { DeadLetters } from '@agentdrift/intake';
import { type Batch, itemsByProject, Subscribe } from '@agentdrift/platform';
import { Controller } from '@nestjs/common';

@Controller()
export class VerdictsSubscriber {
  constructor(
    private readonly incidents: IncidentService,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Subscribe(VERDICTS)
  async receive({ parcels, foreign }: Batch<Verdict>): Promise<void> {
    await this.deadLetters.keepUnopened(foreign);
    for (const [projectId, verdicts] of itemsByProject(parcels)) await this.incidents.receive(projectId, verdicts);
  }
}
