import { randomUUID } from 'node:crypto';
import { type Announcement, isoTime } from '@agentdrift/contracts';
import { type OutboxQueue, OutboxRepository, type Transaction } from '@agentdrift/platform';
import type { Agent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';

export type QueuedAnnouncement = Announcement & { id: string; at: string; agent_id: number };

/** Not a topic of the bus: the alerter reads these straight from the outbox, and turns them into notices. */
const ANNOUNCEMENTS: OutboxQueue<QueuedAnnouncement> = { name: 'announcements' };

/** How a service other than the alerter sends a notice. */
@Injectable()
export class AnnouncementRepository {
  constructor(private readonly outbox: OutboxRepository) {}

  /** The notice is sent if the transaction commits. */
  announce(tx: Transaction, agent: Pick<Agent, 'id' | 'project_id'>, announcement: Announcement): Promise<void> {
    const queued = { ...announcement, id: randomUUID(), at: isoTime(Date.now()), agent_id: agent.id };
    return this.outbox.add(tx, ANNOUNCEMENTS, agent.project_id, queued);
  }

  /** Hands over the oldest, at least once each. Gives whether there were any. */
  drain(take: (projectId: number, announcement: QueuedAnnouncement) => Promise<void>): Promise<boolean> {
    return this.outbox.drain(ANNOUNCEMENTS, async (entries) => {
      for (const { project_id, item } of entries) await take(project_id, item);
    });
  }
}
