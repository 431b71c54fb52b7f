import { randomUUID } from 'node:crypto';
import type { Topic } from '@agentdrift/contracts';
import {
  Bus,
  CarefulDelivery,
  Config,
  mayBeCausedByMessage,
  NoLongerWanted,
  outage,
  type Publisher,
  type Safeguards,
} from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeadLetters } from './dead-letters.js';

/** A sender is waiting, so the tries follow each other quickly. */
const PAUSE_MS = 100;

/** Nothing outlives a request, and a sender's next one starts afresh. */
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
export class CarefulPublisher {
  constructor(
    private readonly config: Config,
    private readonly bus: Bus,
    private readonly deadLetters: DeadLetters,
  ) {}

  /**
   * Has `send` publish to the bus. After a failure that is no outage it is called again, with a publisher that sets
   * aside the items at fault. Publishing uses its items up, so the second call has to read them afresh.
   */
  async withSecondTry<T>(send: (publisher: Publisher, isSecond: boolean) => Promise<T>): Promise<T> {
    try {
      return await send(this.bus, false);
    } catch (error) {
      if (!mayBeCausedByMessage(error)) throw error;
      return send({ publish: (topic, projectId, items) => this.publish(topic, projectId, items) }, true);
    }
  }

  /** Resolves once each item is durable, on its topic or as a dead letter. */
  private async publish<Item>(topic: Topic<Item>, projectId: number, items: Item[]): Promise<void> {
    const { patienceMs } = this.config;
    const parcel = { projectId, sentAt: Date.now(), items: [] };
    const origin = `request/${randomUUID()}`;
    const pieces = items
      .splice(0)
      .map((item, at) => ({ origin: `${origin}#${at}`, parcel, json: JSON.stringify(item) }));
    const safeguards: Safeguards = {
      attempts: NO_RECORD,
      // The request's time is up before an attempt could count as stalled. An outage shows in the kind of error.
      stallMs: 2 * patienceMs,
      serversAreHealthy: async () => true,
      pauseMs: PAUSE_MS,
      setAside: (topicName, piece, reason) => this.deadLetters.setAside(topicName, piece, reason),
    };
    const delivery = new CarefulDelivery<Item>(
      topic.name,
      ({ parcels }) => this.bus.publish(topic, projectId, parcels[0]!.items),
      safeguards,
      () => Date.now() < parcel.sentAt + patienceMs,
    );
    await delivery.finish({ consumer: origin, firstMessage: '' }, pieces, false).catch((error: unknown) => {
      throw error instanceof NoLongerWanted ? outage() : error;
    });
  }
}
