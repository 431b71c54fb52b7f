import { HOUR_MS, isoTime, MINUTE_MS, settingsOf } from '@agentdrift/contracts';
import { addSummary, type DimensionsJudgement, judgeDimensions, summarise } from '@agentdrift/engine';
import type { Transaction } from '@agentdrift/platform';
import { type Agent, ceilTo, type EnvironmentRef, FINE_MS, RunReader, type TimeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { SummaryReader } from '../summaries/summary.reader.js';
import type { Pin } from './pin.entity.js';
import { SelfRunRepository } from './self-run.repository.js';

const MAX_EDGE_RUNS = 1000;

/** It reaches a minute into the future, for senders whose clocks are a little ahead. */
export const trailingHour = (now: number): TimeRange => ({ from: now - HOUR_MS, to: now + MINUTE_MS });

export const windowOf = ({ from, to }: TimeRange): { from: string; to: string } => ({
  from: isoTime(from),
  to: isoTime(to),
});

@Injectable()
export class DimensionReader {
  constructor(
    private readonly summaries: SummaryReader,
    private readonly runs: RunReader,
    private readonly selfRuns: SelfRunRepository,
  ) {}

  /** The nine dimensions of a range against the pin, by the agent's thresholds. */
  async judge(
    agent: Agent,
    environment: EnvironmentRef | undefined,
    pin: Pin | null,
    range: TimeRange,
    tx?: Transaction,
  ): Promise<DimensionsJudgement> {
    const current = await this.summaries.total({ agent, environments: environment ? [environment] : [] }, range, tx);
    return judgeDimensions(pin?.summary ?? null, current, settingsOf(agent));
  }

  /**
   * The same for the trailing hour, less any runs from before the pinned range: they are what the pin has replaced.
   * Self-runs can be hours apart, so quality and distance are those of the latest one.
   */
  async judgeLastHour(
    agent: Agent,
    environment: EnvironmentRef | undefined,
    pin: Pin | null,
    now: number,
    tx?: Transaction,
  ): Promise<DimensionsJudgement> {
    const hour = trailingHour(now);
    if (!pin || !environment) return this.judge(agent, environment, pin, hour, tx);
    const from = pin.range_from.getTime();
    const environments = [environment];
    const edge = from <= hour.from ? hour.from : ceilTo(from, FINE_MS);
    const current = await this.summaries.total({ agent, environments }, { from: edge, to: hour.to }, tx);
    if (from > hour.from)
      addSummary(
        current,
        summarise(await this.runs.latest({ environments, from, to: edge, limit: MAX_EDGE_RUNS }, tx)),
      );
    if (pin.summary.signals.quality_score)
      Object.assign(current.signals, await this.selfRuns.standing(environment.id, pin.range_from, tx));
    return judgeDimensions(pin.summary, current, settingsOf(agent));
  }
}
