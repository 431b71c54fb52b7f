import type { Topic } from '@agentdrift/contracts';
import { Bus, type Lag, type Parcel } from './bus.js';

/** While one batch waits for the database, another can use the processor. */
const BATCHES_IN_FLIGHT = 2;
const ITEMS_PER_BATCH = 1000;

interface Waiting {
  parcel: Parcel<unknown>;
  settle: (delivery: Promise<void>) => void;
}

interface Lane {
  /** Each project's queue, in the order of their turns. */
  waiting: Map<number, Waiting[]>;
  inFlight: number;
}

/** Projects take turns, a parcel each, so that none waits behind another's backlog. */
function takeBatch(waiting: Lane['waiting']): Waiting[] {
  const taken: Waiting[] = [];
  let items = 0;
  // A key that is set again comes round again in this same loop.
  for (const [projectId, queue] of waiting) {
    const next = queue.shift()!;
    taken.push(next);
    waiting.delete(projectId);
    if (queue.length > 0) waiting.set(projectId, queue);
    if ((items += next.parcel.items.length) >= ITEMS_PER_BATCH) break;
  }
  return taken;
}

/**
 * Local mode's bus: publishing waits for the subscriber, so the subscriber's commit is what makes an item durable.
 * Whatever is published while a subscriber is busy becomes its next batch.
 */
export class DirectBus extends Bus {
  readonly alive = true;
  private readonly lanes = new Map<string, Lane>();

  protected transmit<Item>(topic: Topic<Item>, projectId: number, items: Item[]): Promise<void> {
    const lane: Lane = this.lanes.get(topic.name) ?? { waiting: new Map(), inFlight: 0 };
    this.lanes.set(topic.name, lane);
    return new Promise((settle) => {
      const queue = lane.waiting.get(projectId) ?? [];
      queue.push({ parcel: { projectId, sentAt: Date.now(), items }, settle });
      lane.waiting.set(projectId, queue);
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

  private dispatch(topicName: string, lane: Lane): void {
    if (lane.inFlight >= BATCHES_IN_FLIGHT || lane.waiting.size === 0) return;
    const taken = takeBatch(lane.waiting);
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
