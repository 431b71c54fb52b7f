import { randomUUID } from 'node:crypto';
import { ProjectRepository } from '@agentdrift/access';
import { isoTime, MINUTE_MS, type Notice, SECOND_MS } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { Config, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { TOPIC } from '../incidents/incident.js';
import { NoticeRouter, type AlertContext } from '../routing/notice-router.js';
import { LagNoticeRepository } from './lag-notice.repository.js';
import { LagReader } from './lag-reader.js';

/** The lag is read this many times within the longest lag that is allowed. */
const CHECKS_PER_LIMIT = 30;
/** After a restart of everything, the lag is high until the other services have started too. */
const LONGEST_CONFIRMATION_MS = MINUTE_MS;

type Wording = Pick<Notice, 'type' | 'title' | 'summary'>;

const behind = (since: string): Wording => ({
  type: 'pipeline.behind',
  title: 'Agent Drift is behind',
  summary:
    `Runs since ${formatTime(since)} have not been judged, so alerts are late and silence cannot be told. ` +
    'Check that every service is running, and run `agentdrift doctor`.',
});

const recovered = (since: string): Wording => ({
  type: 'pipeline.recovered',
  title: 'Agent Drift has caught up',
  summary: `The runs that it accepted since ${formatTime(since)} have been judged.`,
});

/** Notifies every integration of a project once that the pipeline is behind, and once that it has caught up. */
@Injectable()
export class LagNotices implements OnApplicationBootstrap {
  /** When this replica first saw each project behind. */
  private firstSeen = new Map<number, number>();
  private readonly limitMs: number;

  constructor(
    private readonly config: Config,
    private readonly loops: Loops,
    private readonly lags: LagReader,
    private readonly notices: LagNoticeRepository,
    private readonly projects: ProjectRepository,
    private readonly router: NoticeRouter,
  ) {
    this.limitMs = config.settings.AGENTDRIFT_MAX_LAG_SECONDS * SECOND_MS;
  }

  onApplicationBootstrap(): void {
    this.loops.start('checking the lag', Math.max(SECOND_MS, this.limitMs / CHECKS_PER_LIMIT), async () => {
      await this.check(Date.now());
      return false;
    });
  }

  private async check(now: number): Promise<void> {
    const notified = await this.notices.projectsNotified();
    const lags = [...(await this.lags.ofEveryProject())];
    this.firstSeen = new Map(lags.flatMap(([id, lag]) => (lag.behind ? [[id, this.firstSeen.get(id) ?? now]] : [])));
    for (const [id, { lagMs }] of lags) {
      const isConfirmed = now - (this.firstSeen.get(id) ?? now) >= Math.min(this.limitMs, LONGEST_CONFIRMATION_MS);
      if (!notified.has(id) && isConfirmed)
        await this.router.transaction(id, (context) => this.begin(context, now - lagMs));
      // Recovery needs half the limit, so that a lag that hovers around it does not notify again and again.
      if (notified.has(id) && lagMs < this.limitMs / 2)
        await this.router.transaction(id, (context) => this.end(context));
    }
  }

  private async begin(context: AlertContext, since: number): Promise<void> {
    if (await this.notices.markNotified(context.tx, context.projectId, since))
      await this.notify(context, behind(isoTime(since)));
  }

  private async end(context: AlertContext): Promise<void> {
    const since = await this.notices.clearNotified(context.tx, context.projectId);
    if (since) await this.notify(context, recovered(since.toISOString()));
  }

  private async notify(context: AlertContext, wording: Wording): Promise<void> {
    const project = (await this.projects.list()).find(({ id }) => id === context.projectId)!.name;
    const notice: Notice = {
      ...wording,
      id: randomUUID(),
      at: isoTime(context.now),
      project,
      agent: null,
      environment: null,
      link: `${this.config.publicUrl}/?${new URLSearchParams({ project }).toString()}`,
      severity: 'high',
      page: false,
      quiet_reason: 'informational',
    };
    for (const recipient of [TOPIC, ...context.integrations.map(({ id }) => id)])
      await this.router.queue(context, null, recipient, notice);
  }
}
