import { randomUUID } from 'node:crypto';
import type { Topic } from '@agentdrift/contracts';
import {
  Bus,
  RetryingDelivery,
  Config,
  mayBeCausedByMessage,
  DeliveryCancelled,
  outage,
  type Publisher,
  type Safeguards,
} from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeadLetters } from './dead-letters.js';

/** A sender is waiting, so the tries follow each other quickly. */
const PAUSE_MS = 100;

/** Attempts are not recorded: if the process dies, the sender repeats the whole request. */
const NO_RECORD: Safeguards['attempts'] = {
  read: async () => ({ done: 0, tries: 0 }),
  save: async () => {},
  forget: async () => {},
};

/**
 * Keeps one trace from failing its request for ever. That can happen in local mode, where publishing runs the
 * subscribers, and with a broker that refuses a message.
 */
@Injectable()
export class RetryingPublisher implements Publisher {
  constructor(
    private readonly config: Config,
    private readonly bus: Bus,
    private readonly deadLetters: DeadLetters,
  ) {}

  /** Resolves once each item is durable, on its topic or as a dead letter. An outage rejects. */
  async publish<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    try {
      await this.bus.publish(topic, projectId, items);
    } catch (error) {
      if (!mayBeCausedByMessage(error)) throw error;
      await this.isolateFailures(topic, projectId, items);
    }
  }

  private async isolateFailures<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    const { patienceMs } = this.config;
    const parcel = { projectId, sentAt: Date.now() };
    const origin = `request/${randomUUID()}`;
    const pieces = items.map((item, at) => ({ origin: `${origin}#${at}`, parcel, json: JSON.stringify(item) }));
    const safeguards: Safeguards = {
      attempts: NO_RECORD,
      // The request times out before an attempt could count as stalled, and an outage is recognised by its error.
      stallMs: 2 * patienceMs,
      serversAreHealthy: async () => true,
      pauseMs: PAUSE_MS,
      setAside: (topicName, piece, reason) => this.deadLetters.setAside(topicName, piece, reason),
    };
    const delivery = new RetryingDelivery<Item>(
      topic.name,
      ({ parcels }) => this.bus.publish(topic, projectId, parcels[0]!.items),
      safeguards,
      () => Date.now() < parcel.sentAt + patienceMs,
    );
    await delivery.finish({ consumer: origin, firstMessage: '' }, pieces, false).catch((error: unknown) => {
      throw error instanceof DeliveryCancelled ? outage() : error;
    });
  }
}
