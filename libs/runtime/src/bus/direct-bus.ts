import type { Topic } from '@agentdrift/contracts';
import { Bus, type Parcel } from './bus.js';

/** While one batch waits for the database, another can use the processor. */
const BATCHES_IN_FLIGHT = 2;
const ITEMS_PER_BATCH = 1000;

interface Waiting {
  parcel: Parcel<unknown>;
  settle: (delivery: Promise<void>) => void;
}

interface Lane {
  waiting: Waiting[];
  inFlight: number;
}

/**
 * Local mode's bus: publishing waits for the subscriber, so the subscriber's commit is what makes an item durable.
 * Whatever is published while a subscriber is busy becomes its next batch.
 */
export class DirectBus extends Bus {
  readonly alive = true;
  private readonly lanes = new Map<string, Lane>();

  publish<Item>(topic: Topic<Item>, projectId: number, items: Item[]): Promise<void> {
    if (items.length === 0) return Promise.resolve();
    const lane = this.lanes.get(topic.name) ?? { waiting: [], inFlight: 0 };
    this.lanes.set(topic.name, lane);
    return new Promise((settle) => {
      lane.waiting.push({ parcel: { projectId, sentAt: Date.now(), items }, settle });
      this.dispatch(topic.name, lane);
    });
  }

  listen(ready: () => void): void {
    ready();
  }

  close(): void {}

  async disconnect(): Promise<void> {}

  private dispatch(topicName: string, lane: Lane): void {
    if (lane.inFlight >= BATCHES_IN_FLIGHT || lane.waiting.length === 0) return;
    let items = 0;
    const full = lane.waiting.findIndex(({ parcel }) => (items += parcel.items.length) >= ITEMS_PER_BATCH);
    const taken = lane.waiting.splice(0, full < 0 ? Infinity : full + 1);
    lane.inFlight++;
    const delivery = this.deliver(topicName, { parcels: taken.map(({ parcel }) => parcel), foreign: [] }).finally(
      () => {
        lane.inFlight--;
        this.dispatch(topicName, lane);
      },
    );
    for (const { settle } of taken) settle(delivery);
  }
}
