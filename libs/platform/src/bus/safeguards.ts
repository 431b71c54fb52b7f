import { SECOND_MS } from '@agentdrift/contracts';
import type { INestApplicationContext } from '@nestjs/common';
import { answerWithin } from '../concurrency/deadline.js';
import { Config } from '../config.js';
import type { Safeguards } from './retrying-delivery.js';
import { ConsumerAttemptRepository } from './consumer-attempt.repository.js';
import type { KafkaBus } from './kafka-bus.js';

const HEALTH_CHECK_MS = 2500;

/** Keeps what a subscriber cannot handle. A process that subscribes to a topic has to provide one. */
export abstract class DeadLetterSink {
  abstract setAside: Safeguards['setAside'];
}

export function safeguardsOf(app: INestApplicationContext, bus: KafkaBus): Safeguards {
  const attempts = app.get(ConsumerAttemptRepository);
  return {
    attempts,
    stallMs: 2 * app.get(Config).patienceMs,
    pauseMs: SECOND_MS,
    serversAreHealthy: () =>
      answerWithin(
        HEALTH_CHECK_MS,
        Promise.all([attempts.isDatabaseStalled(), bus.isResponsive(HEALTH_CHECK_MS)]),
      ).then(
        ([databaseIsStalled, kafkaIsResponsive]) => !databaseIsStalled && kafkaIsResponsive,
        () => false,
      ),
    setAside: (topicName, piece, reason) => app.get(DeadLetterSink).setAside(topicName, piece, reason),
  };
}
