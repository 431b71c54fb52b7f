import { SECOND_MS } from '@agentdrift/contracts';
import { ConsumerAttemptRepository } from '@agentdrift/store';
import type { INestApplicationContext } from '@nestjs/common';
import { Config } from '../config.js';
import { answerWithin } from '../deadline.js';
import { DeadLetters } from '../intake/dead-letters.js';
import type { Safeguards } from './careful-delivery.js';
import type { KafkaBus } from './kafka-bus.js';

const HEALTH_CHECK_MS = 2500;

export function safeguardsOf(app: INestApplicationContext, bus: KafkaBus): Safeguards {
  const attempts = app.get(ConsumerAttemptRepository);
  const deadLetters = app.get(DeadLetters);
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
    setAside: (topicName, piece, reason) => deadLetters.setAside(topicName, piece, reason),
  };
}
