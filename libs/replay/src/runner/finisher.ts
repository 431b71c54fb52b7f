import { DEFAULT_ENVIRONMENT, FAILURES_TO_SUSPEND, type Pair, settingsOf } from '@agentdrift/contracts';
import { addSummary, emptySummary } from '@agentdrift/engine';
import {
  type AgentLock,
  AnnouncementRepository,
  PinRepository,
  SelfRunService,
  WatchService,
} from '@agentdrift/monitoring';
import { Injectable } from '@nestjs/common';
import { type Ending, type LeasedReplay, ReplayLeaseRepository } from '../storage/replay-lease.repository.js';
import { type EnvironmentPair, ReplayResultRepository } from '../storage/replay-result.repository.js';
import { periodOf, ReplaySettingsRepository } from '../storage/replay-settings.repository.js';
import type { Measurements } from '../storage/replay.entity.js';
import { ReplayRepository } from '../storage/replay.repository.js';
import { assess, type Baselines, measureMeaning } from './assess.js';

/** A replay that got through its sessions has still failed if most of them were errors. */
function finalEnding(ending: Ending, pairs: readonly Pair[]): Ending {
  if (ending.status !== 'completed') return ending;
  if (pairs.length === 0) return { status: 'stopped', reason: 'Its sessions have been deleted' };
  const errors = pairs.flatMap(({ error }) => error ?? []);
  if (2 * errors.length <= pairs.length) return ending;
  return {
    status: 'failed',
    reason: `${errors.length} of ${pairs.length} sessions ended in an error. The last: ${errors.at(-1)}`,
  };
}

function measurementsOf({ environments }: AgentLock, pairs: readonly EnvironmentPair[]): Measurements {
  const measured = environments.map(
    ({ id, name }) => [id, measureMeaning(pairs.filter(({ environment }) => environment === name)).signals] as const,
  );
  return Object.fromEntries(measured.filter(([, signals]) => Object.keys(signals).length > 0));
}

/** Ends a replay. All that follows from its end happens in the same transaction, and so exactly once. */
@Injectable()
export class Finisher {
  constructor(
    private readonly watches: WatchService,
    private readonly leases: ReplayLeaseRepository,
    private readonly replays: ReplayRepository,
    private readonly results: ReplayResultRepository,
    private readonly settings: ReplaySettingsRepository,
    private readonly pins: PinRepository,
    private readonly selfRuns: SelfRunService,
    private readonly announcements: AnnouncementRepository,
  ) {}

  async finish(replay: LeasedReplay, reached: Ending): Promise<void> {
    await this.watches.withLock(replay.target_id, 'wait', async (lock) => {
      const { tx, agent } = lock;
      const pairs = await this.results.pairs(tx, replay);
      const ending = finalEnding(reached, pairs);
      const completed = ending.status === 'completed';
      const found = pairs.length > 0 ? assess(pairs, await this.baselines(lock, replay), settingsOf(agent)) : null;
      const assessment = found && !completed ? { ...found, verdict: null, reasons: [] } : found;
      const measurements = completed && replay.self_run ? measurementsOf(lock, pairs) : null;
      if (!(await this.leases.end(tx, replay, ending, assessment, measurements)) || !replay.self_run) return;
      if (measurements) await this.succeed(lock, measurements);
      if (ending.status === 'failed') await this.fail(lock, replay, ending.reason!);
    });
  }

  private async baselines({ tx, agent, environments }: AgentLock, replay: LeasedReplay): Promise<Baselines> {
    const name = replay.environment ?? (environments.length === 1 ? environments[0]!.name : DEFAULT_ENVIRONMENT);
    const environment = environments.find((candidate) => candidate.name === name);
    const pin = environment ? await this.pins.find(environment.id, tx) : null;
    const latest = await this.replays.latestSelfRun(tx, agent);
    const { signals } = Object.values(latest?.measurements ?? {}).reduce(
      (sum, measured) => addSummary(sum, { ...emptySummary(), signals: measured }),
      emptySummary(),
    );
    return {
      pin: pin?.summary ?? null,
      selfRun: latest ? { signals, toolAgreement: latest.assessment.tool_agreement } : null,
    };
  }

  private async succeed(lock: AgentLock, measurements: Measurements): Promise<void> {
    await this.settings.countSuccess(lock.tx, lock.agent);
    await this.selfRuns.record(lock, measurements, periodOf(await this.settings.read(lock.agent, lock.tx)));
  }

  private async fail({ tx, agent }: AgentLock, replay: LeasedReplay, reason: string): Promise<void> {
    if (!(await this.settings.countFailure(tx, agent))) return;
    await this.announcements.announce(tx, agent, {
      type: 'replay.suspended',
      title: 'Scheduled replays are suspended',
      summary: `At least ${FAILURES_TO_SUSPEND} self-runs in a row have failed, and one that completes will lift this. ${reason}`,
      details: { replay_id: replay.id },
    });
  }
}
