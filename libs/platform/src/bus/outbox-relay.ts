import type { Topic } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import { type Loop, Loops } from '../background/loops.js';
import { Bus, itemsByProject } from './bus.js';
import { OutboxRepository } from './outbox.repository.js';

const POLL_MS = 1000;

@Injectable()
export class OutboxRelay {
  private readonly relays = new Map<string, Loop>();

  constructor(
    private readonly outbox: OutboxRepository,
    private readonly bus: Bus,
    private readonly loops: Loops,
  ) {}

  /** Publishes the topic's outbox entries in order, at least once. */
  start<Item>(topic: Topic<Item>): void {
    const loop = this.loops.start(`relaying ${topic.name}`, POLL_MS, () =>
      this.outbox.drain(topic, async (entries) => {
        const parcels = entries.map(({ project_id, item }) => ({ projectId: project_id, items: [item] }));
        for (const [projectId, items] of itemsByProject(parcels)) await this.bus.publish(topic, projectId, items);
      }),
    );
    this.relays.set(topic.name, loop);
  }

  /** Call it after committing an entry. Where another process is the relay, that one finds the entry by polling. */
  wake(topic: Topic<never>): void {
    this.relays.get(topic.name)?.wake();
  }
}
