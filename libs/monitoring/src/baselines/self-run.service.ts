import { settingsOf } from '@agentdrift/contracts';
import { emptySummary, type Summary } from '@agentdrift/engine';
import type { Transaction } from '@agentdrift/platform';
import { FINE_MS, floorTo } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { TOTAL } from '../summaries/cells.js';
import { SummaryRepository } from '../summaries/summary.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';
import { WatchService } from '../watch/watch.service.js';
import { PinRepository } from './pin.repository.js';
import { SelfRunRepository } from './self-run.repository.js';

/** How replay tells monitoring the quality and distance that an agent's self-runs measure. */
@Injectable()
export class SelfRunService {
  constructor(
    private readonly selfRuns: SelfRunRepository,
    private readonly summaries: SummaryRepository,
    private readonly pins: PinRepository,
    private readonly watches: WatchService,
  ) {}

  /** Takes a completed self-run's measurements, by environment id, and asks for a look that judges them. */
  async record(
    lock: AgentLock,
    measurements: Record<string, Summary['signals']>,
    scheduleSeconds: number | null,
  ): Promise<void> {
    const { tx, agent, now } = lock;
    const measured = Object.entries(measurements).map(([id, signals]) => ({ environment_id: Number(id), signals }));
    for (const measurement of measured)
      await this.selfRuns.save(tx, { ...measurement, schedule_seconds: scheduleSeconds });
    if (measured.length === 0 || !settingsOf(agent).monitor) return;
    const place = { width: FINE_MS, bucket: floorTo(now, FINE_MS), field: TOTAL, value: TOTAL, first: now, last: now };
    for (const { environment_id, signals } of measured) {
      await this.summaries.add(tx, environment_id, [{ ...place, summary: { ...emptySummary(), signals } }], now);
      await this.completePin(tx, environment_id, signals);
    }
    await this.watches.saveAgent(lock, [], { look_wanted_at: new Date(now) });
  }

  /** The schedule decides how long the latest measurements stand. Null is no schedule. */
  setSchedule({ tx, environments }: AgentLock, scheduleSeconds: number | null): Promise<void> {
    const ids = environments.map(({ id }) => id);
    return this.selfRuns.setSchedule(tx, ids, scheduleSeconds);
  }

  /** A baseline that was pinned before any self-run could never judge one, so it takes the first as normal. */
  private async completePin(tx: Transaction, environmentId: number, measured: Summary['signals']): Promise<void> {
    const pin = await this.pins.find(environmentId, tx);
    if (!pin || pin.summary.signals.quality_score) return;
    await this.pins.save(tx, { ...pin, summary: { ...pin.summary, signals: { ...pin.summary.signals, ...measured } } });
  }
}
