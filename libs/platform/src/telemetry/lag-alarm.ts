import type { Loops } from '../background/loops.js';
import type { Bus, Lag } from '../bus/bus.js';
import { log } from './log.js';

const CHECK_MS = 60_000;

/** What is wrong and what to do, if the lag threatens data. */
export function lagAlarm({ service, topic, aging, lost }: Lag): { problem: string; fix: string } | undefined {
  const fix = `Start or add replicas of ${service}, or raise the topic's retention.ms.`;
  if (lost > 0) return { problem: `Kafka deleted ${lost} messages of ${topic} before ${service} read them`, fix };
  if (aging > 0) return { problem: `${aging} unread messages of ${topic} are past half of their retention`, fix };
  return undefined;
}

/** Runs beside the gateway, because the consumer that has fallen behind may not be running at all. */
export function startLagAlarm(loops: Loops, bus: Bus): void {
  loops.start('checking lag', CHECK_MS, async () => {
    for (const lag of await bus.lags()) {
      const alarm = lagAlarm(lag);
      if (alarm) log.error({ alarm: 'lag_near_retention', topic: lag.topic, fix: alarm.fix }, alarm.problem);
    }
    return false;
  });
}
