import { type ReceivedRun, withTextHashed } from '@agentdrift/contracts';
import { DeadLetters } from '@agentdrift/intake';
import { type Batch, itemsByProject } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { AgentDirectory, type NewRun, RunRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { LookScheduler } from '../looks/look-scheduler.js';
import { ClockCorrection } from './clock-correction.js';
import { EnvironmentResolver } from './environment-resolver.js';
import { PipelineTracker } from './pipeline-tracker.js';
import { ReusedIdCheck } from './reused-id-check.js';
import { isJudged } from './sampling.js';

/** Stores each fingerprint once, under its agent and environment, and queues it for the agent's next look. */
@Injectable()
export class RunRecorder {
  constructor(
    private readonly agents: AgentDirectory,
    private readonly environments: EnvironmentResolver,
    private readonly privacy: PrivacyRepository,
    private readonly runs: RunRepository,
    private readonly scheduler: LookScheduler,
    private readonly tracker: PipelineTracker,
    private readonly clocks: ClockCorrection,
    private readonly reusedIds: ReusedIdCheck,
    private readonly deadLetters: DeadLetters,
  ) {}

  /** Safe to repeat: a run that is already stored is not counted again. */
  async record({ parcels, foreign }: Batch<ReceivedRun>): Promise<void> {
    await this.deadLetters.keepUnopened(foreign);
    for (const parcel of parcels) {
      const { tombstones, hash } = await this.privacy.of(parcel.projectId);
      parcel.items = parcel.items.filter(({ fingerprint }) => !tombstones.covers(fingerprint, parcel.sentAt));
      // The topic is encrypted and stored fingerprints are not, so free text is hashed here.
      for (const { fingerprint } of parcel.items) fingerprint.metadata = withTextHashed(fingerprint.metadata, hash);
      for (const run of parcel.items) run.received_at ??= parcel.sentAt;
    }
    for (const [projectId, runs] of itemsByProject(parcels)) {
      const placed = await this.place(projectId, runs);
      await this.clocks.correct(placed);
      const inserted = await this.runs.record(projectId, placed);
      if (inserted < placed.length) await this.reusedIds.check(projectId, placed);
    }
    this.tracker.runsStored();
    this.scheduler.runsArrived();
  }

  private async place(projectId: number, runs: readonly ReceivedRun[]): Promise<NewRun[]> {
    const agents = await this.agents.findOrCreate(
      projectId,
      runs.map(({ fingerprint }) => fingerprint.agent),
    );
    const placed: NewRun[] = [];
    for (const { fingerprint, block_id, revision, counted, received_at, stated_start } of runs) {
      // An agent is missing only if it has been deleted since ingest accepted the run.
      const agent = agents.get(fingerprint.agent);
      if (!agent) continue;
      const environmentId =
        agent.environmentIds.get(fingerprint.environment) ?? (await this.environments.idFor(agent, fingerprint));
      if (environmentId === undefined) continue;
      placed.push({
        fingerprint,
        block_id,
        revision,
        environmentId,
        stated_start,
        ...this.tracker.arrivalTimes(received_at!),
        counted: counted && isJudged(fingerprint.run_id, agent.settings),
      });
    }
    return placed;
  }
}
