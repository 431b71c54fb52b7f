import { route, SECOND_MS, settingsOf, silenceOver } from '@agentdrift/contracts';
import { AnnouncementRepository, type QueuedAnnouncement } from '@agentdrift/monitoring';
import { Config, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { TOPIC } from '../incidents/incident.js';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { announcementNotice } from '../incidents/notices.js';
import { type AlertContext, NoticeRouter } from './notice-router.js';

/** Routes the one-off notices that other services queue, such as `replay.suspended`. They open no incident. */
@Injectable()
export class AnnouncementRouter implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly loops: Loops,
    private readonly announcements: AnnouncementRepository,
    private readonly incidents: IncidentRepository,
    private readonly router: NoticeRouter,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('passing on announcements', SECOND_MS, () =>
      this.announcements.drain((projectId, announcement) =>
        this.router.transaction(projectId, (context) => this.route(context, announcement)),
      ),
    );
  }

  private async route(context: AlertContext, announcement: QueuedAnnouncement): Promise<void> {
    const agent = await this.incidents.findAgent(context.tx, announcement.agent_id);
    if (!agent) return;
    const notice = announcementNotice(announcement, agent, this.config.publicUrl);
    const scope = { agent: agent.name, environment: null, severity: notice.severity };
    const silence = silenceOver(context.silences, scope);
    const routed = route(context, settingsOf(agent).alert_integrations, scope);
    for (const recipient of [TOPIC, ...routed.map(({ id }) => id)])
      await this.router.queue(context, agent.id, recipient, notice, silence);
    if (routed.length === 0) await this.router.logUnrouted(context, agent.id, notice);
  }
}
