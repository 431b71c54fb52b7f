import { type Delivery, isOnTime, observeDelivery, offsetFor, UNKNOWN_CLOCK } from '@agentdrift/engine';
import { ClockRepository, type NewRun } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

const statedStart = ({ stated_start, fingerprint }: NewRun): number => stated_start ?? fingerprint.started_at;

/** A run with no times has none to be late by. */
const delayOf = (run: NewRun): number =>
  run.stated_start === null ? 0 : run.received_at - statedStart(run) - (run.fingerprint.latency_ms ?? 0);

/** The deliveries whose latest run was not on time, oldest first. */
function untimelyDeliveries(runs: readonly NewRun[]): Delivery[] {
  const delays = new Map<number, { least: number; most: number }>();
  for (const run of runs) {
    const delay = delayOf(run);
    const { least, most } = delays.get(run.received_at) ?? { least: delay, most: delay };
    delays.set(run.received_at, { least: Math.min(least, delay), most: Math.max(most, delay) });
  }
  return Array.from(delays, ([receivedAt, { least, most }]) => ({ receivedAt, delayMs: least, spreadMs: most - least }))
    .filter(({ delayMs }) => !isOnTime(delayMs))
    .sort((a, b) => a.receivedAt - b.receivedAt);
}

/**
 * Notices clocks that are steadily off, and files the runs of one that is behind at their true times, so that all that
 * follows sees them as live. An agent's runs come on one partition, so one replica at a time keeps its clocks.
 */
@Injectable()
export class ClockCorrection {
  constructor(private readonly clocks: ClockRepository) {}

  /** Works in place. */
  async correct(runs: readonly NewRun[]): Promise<void> {
    const byEnvironment = new Map<number, NewRun[]>();
    for (const run of runs) if (!isOnTime(delayOf(run))) byEnvironment.set(run.environmentId, []);
    if (byEnvironment.size === 0) return;
    for (const run of runs) byEnvironment.get(run.environmentId)?.push(run);
    const states = await this.clocks.load([...byEnvironment.keys()]);
    for (const [id, own] of byEnvironment) {
      const state = untimelyDeliveries(own).reduce(observeDelivery, states.get(id) ?? UNKNOWN_CLOCK);
      states.set(id, state);
      for (const run of own) {
        const offset = offsetFor(state.offsets, delayOf(run));
        if (!offset) continue;
        run.stated_start = statedStart(run);
        run.fingerprint.started_at = run.stated_start - offset.offsetMs;
      }
    }
    await this.clocks.save(states);
  }
}
