import { type Fingerprint, type PublishedRun, type ReceivedRun, withTextHashed } from '@agentdrift/contracts';
import { DeadLetters } from '@agentdrift/intake';
import { type Batch, itemsByProject, type Parcel } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { AgentDirectory, type NewRun, RunRepository } from '@agentdrift/runs';
import { idsOf } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { LookScheduler } from '../looks/look-scheduler.js';
import { ClockCorrection } from './clock-correction.js';
import { EnvironmentResolver } from './environment-resolver.js';
import { PipelineTracker } from './pipeline-tracker.js';
import { ReusedIdCheck } from './reused-id-check.js';
import { isJudged } from './sampling.js';

type PreparedRun = ReceivedRun & { received_at: number };

function withIds(sent: PublishedRun['fingerprint']): Fingerprint {
  const { conversation_id, user_id } = sent;
  const hasIds = conversation_id !== undefined && user_id !== undefined;
  return { ...sent, ...(hasIds ? { conversation_id, user_id } : idsOf(sent)) };
}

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
  async record({ parcels, foreign }: Batch<PublishedRun>): Promise<void> {
    await this.deadLetters.keepUnopened(foreign);
    const prepared: Parcel<PreparedRun>[] = [];
    for (const parcel of parcels) prepared.push({ ...parcel, items: await this.prepare(parcel) });
    for (const [projectId, runs] of itemsByProject(prepared)) {
      const placed = await this.place(projectId, runs);
      await this.clocks.correct(placed);
      const inserted = await this.runs.record(projectId, placed);
      if (inserted < placed.length) await this.reusedIds.check(projectId, placed);
    }
    this.tracker.runsStored();
    this.scheduler.runsArrived();
  }

  /** Gives copies of the runs that have not been erased, with what messages of earlier releases lack filled in. */
  private async prepare({ projectId, sentAt, items }: Parcel<PublishedRun>): Promise<PreparedRun[]> {
    const { tombstones, hash } = await this.privacy.of(projectId);
    const runs: PreparedRun[] = [];
    for (const run of items) {
      const fingerprint = withIds(run.fingerprint);
      if (tombstones.covers(fingerprint, sentAt)) continue;
      // The topic is encrypted and stored fingerprints are not, so free text is hashed here.
      fingerprint.metadata = withTextHashed(fingerprint.metadata, hash);
      runs.push({ ...run, fingerprint, received_at: run.received_at ?? sentAt });
    }
    return runs;
  }

  private async place(projectId: number, runs: readonly PreparedRun[]): Promise<NewRun[]> {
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
        ...this.tracker.arrivalTimes(received_at),
        counted: counted && isJudged(fingerprint.run_id, agent.settings),
      });
    }
    return placed;
  }
}
