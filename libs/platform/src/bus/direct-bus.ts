import type { Topic } from '@agentdrift/contracts';
import { FairQueue } from '../concurrency/fair-queue.js';
import { Bus, itemsByProject, type Lag, type Offsets, type Parcel } from './bus.js';

/** While one batch waits for the database, another can use the processor. */
const BATCHES_IN_FLIGHT = 2;
const ITEMS_PER_BATCH = 1000;
/** An extra batch of large items starts once this many are waiting, unless that many are already in flight. */
const EAGER_ITEMS = { waiting: 100, inFlight: 800 };

interface Waiting {
  parcel: Parcel<unknown>;
  settle: (delivery: Promise<void>) => void;
}

/** One topic's waiting and running deliveries. */
interface Lane {
  largeItems: boolean;
  waiting: FairQueue<Waiting>;
  inFlight: { batches: number; items: number };
}

/**
 * Local mode's bus: publishing waits for the subscriber, so the subscriber's commit is what makes an item durable.
 * Whatever is published while a subscriber is busy becomes its next batch.
 */
export class DirectBus extends Bus {
  readonly alive = true;
  private readonly lanes = new Map<string, Lane>();

  protected transmit<Item>(topic: Topic<Item>, projectId: number, items: readonly Item[]): Promise<void> {
    const lane: Lane = this.lanes.get(topic.name) ?? {
      largeItems: topic.largeItems ?? false,
      waiting: new FairQueue(({ parcel }) => parcel.items.length),
      inFlight: { batches: 0, items: 0 },
    };
    this.lanes.set(topic.name, lane);
    return new Promise((settle) => {
      lane.waiting.add(projectId, { parcel: { projectId, sentAt: Date.now(), items }, settle });
      this.dispatch(topic.name, lane);
    });
  }

  listen(ready: () => void): void {
    ready();
  }

  close(): void {}

  async disconnect(): Promise<void> {}

  async check(): Promise<void> {}

  async lags(): Promise<Lag[]> {
    return [];
  }

  async offsets(): Promise<Offsets> {
    return { written: [], read: [] };
  }

  private dispatch(topicName: string, lane: Lane): void {
    const { waiting, inFlight } = lane;
    const before = waiting.size;
    const eager = lane.largeItems && before >= EAGER_ITEMS.waiting && inFlight.items < EAGER_ITEMS.inFlight;
    if (waiting.isEmpty || (inFlight.batches >= BATCHES_IN_FLIGHT && !eager)) return;
    const taken = waiting.take(ITEMS_PER_BATCH);
    const items = before - waiting.size;
    inFlight.batches++;
    inFlight.items += items;
    // Each project's part is delivered apart, so that what fails one project's requests fails no other's.
    const byProject = itemsByProject(taken.map((one) => ({ projectId: one.parcel.projectId, items: [one] })));
    const deliveries = Array.from(byProject.values(), (own) => {
      const delivery = this.deliver(topicName, { parcels: own.map(({ parcel }) => parcel), foreign: [] });
      for (const { settle } of own) settle(delivery);
      return delivery;
    });
    void Promise.allSettled(deliveries).then(() => {
      inFlight.batches--;
      inFlight.items -= items;
      this.dispatch(topicName, lane);
    });
  }
}
