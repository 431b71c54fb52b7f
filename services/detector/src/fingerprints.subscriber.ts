import { type FingerprintedRun, FINGERPRINTS } from '@agentdrift/contracts';
import { type Batch, itemsByProject, log, Subscribe } from '@agentdrift/runtime';
import { AgentDirectory, type NewRun, PrivacyRepository, RunRepository } from '@agentdrift/store';
import { Controller } from '@nestjs/common';
import { LookScheduler } from './look-scheduler.js';
import { isJudged } from './sampling.js';

@Controller()
export class FingerprintsSubscriber {
  constructor(
    private readonly agents: AgentDirectory,
    private readonly privacy: PrivacyRepository,
    private readonly runs: RunRepository,
    private readonly scheduler: LookScheduler,
  ) {}

  @Subscribe(FINGERPRINTS)
  async handle({ parcels, foreign }: Batch<FingerprintedRun>): Promise<void> {
    for (const { origin, problem } of foreign)
      log.error({ origin, problem }, 'skipped a message that no fingerprinter wrote');
    for (const parcel of parcels) {
      const { tombstones } = await this.privacy.of(parcel.projectId);
      parcel.items = parcel.items.filter(({ fingerprint }) => !tombstones.covers(fingerprint, parcel.sentAt));
    }
    for (const [projectId, runs] of itemsByProject(parcels)) {
      await this.runs.record(projectId, await this.place(projectId, runs));
    }
    this.scheduler.runsArrived();
  }

  private async place(projectId: number, runs: readonly FingerprintedRun[]): Promise<NewRun[]> {
    const agents = await this.agents.admit(
      projectId,
      runs.map(({ fingerprint }) => fingerprint.agent),
    );
    const placed: NewRun[] = [];
    for (const { fingerprint, block_id, revision, counted } of runs) {
      // The door created the agent, so it is only missing once it has been deleted.
      const agent = agents.get(fingerprint.agent);
      if (!agent) continue;
      const environmentId =
        agent.environmentIds.get(fingerprint.environment) ??
        (await this.agents.addEnvironment(agent, fingerprint.environment));
      placed.push({
        fingerprint,
        block_id,
        revision,
        environmentId,
        counted: counted && isJudged(fingerprint.run_id, agent.settings),
      });
    }
    return placed;
  }
}
