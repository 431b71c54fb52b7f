import { hash } from 'node:crypto';
import type { Announcement, Fingerprint } from '@agentdrift/contracts';
import { Database, log, METRICS } from '@agentdrift/platform';
import { AgentRepository, type NewRun, ReusedIdRepository, RunRepository } from '@agentdrift/runs';
import { identityOf } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { AnnouncementRepository } from '../watch/announcement.repository.js';

const announcement = (environment: string): Announcement => ({
  type: 'data.dropped',
  title: 'Runs are being dropped',
  summary:
    'Some of its runs have the id of a different, earlier run, so they are neither stored nor judged. ' +
    'Give each run an id that is unique within the project.',
  details: { environment },
});

/** Tells a run that was sent again from a different run with the same id, and makes the loss of the latter known. */
@Injectable()
export class ReusedIdCheck {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly runs: RunRepository,
    private readonly reusedIds: ReusedIdRepository,
    private readonly announcements: AnnouncementRepository,
  ) {}

  /** For a batch that has been recorded. Other revisions are meant to differ: they are an OTLP trace's later spans. */
  async check(projectId: number, batch: readonly NewRun[]): Promise<void> {
    const runs = batch.filter(({ revision }) => revision === 0);
    const stored = await this.runs.asStated(
      projectId,
      runs.map(({ fingerprint }) => fingerprint.run_id),
    );
    const dropped = new Map<number, { example: Fingerprint; digests: string[] }>();
    for (const { fingerprint, environmentId, stated_start = fingerprint.started_at } of runs) {
      const first = stored.get(fingerprint.run_id);
      if (first?.revision !== 0) continue;
      const identity = identityOf(fingerprint, stated_start);
      // A run that states no start is filed at its arrival, which differs each time that it is sent.
      if (identity === identityOf(first.fingerprint, stated_start === null ? null : first.fingerprint.started_at))
        continue;
      const own = dropped.get(environmentId) ?? { example: fingerprint, digests: [] };
      own.digests.push(hash('sha256', JSON.stringify([environmentId, fingerprint.run_id, identity])).slice(0, 32));
      dropped.set(environmentId, own);
    }
    for (const [environmentId, { example, digests }] of dropped)
      await this.count(projectId, environmentId, example, digests);
  }

  private async count(
    projectId: number,
    environmentId: number,
    example: Fingerprint,
    digests: string[],
  ): Promise<void> {
    const { environment } = example;
    const agent = await this.agents.find(projectId, example.agent);
    if (!agent) return;
    const { added, isFirst } = await this.database.transaction(async (tx) => {
      const counted = await this.reusedIds.add(tx, environmentId, digests);
      if (counted.isFirst) await this.announcements.announce(tx, agent, announcement(environment));
      return counted;
    });
    METRICS.reusedIds.inc(added);
    if (isFirst)
      log.warn({ agent_id: agent.id, environment_id: environmentId }, 'dropped a run whose id a different run has');
  }
}
