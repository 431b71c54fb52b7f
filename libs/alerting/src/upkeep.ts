import { ALERTS, HOUR_MS, route, settingsOf, silenceOver } from '@agentdrift/contracts';
import { AnnouncementRepository, type QueuedAnnouncement } from '@agentdrift/monitoring';
import { Config, Jobs, log, Loops, OutboxRelay } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DeliveryRepository } from './delivery/delivery.repository.js';
import { IncidentRepository, TOPIC } from './incidents/incident.repository.js';
import { IncidentService } from './incidents/incident.service.js';
import { announcementNotice } from './incidents/notices.js';
import { IntegrationRepository } from './routing/integration.repository.js';
import { NoticeRouter, type Round } from './routing/notice-router.js';
import { SilenceRepository } from './routing/silence.repository.js';

const POLL_MS = 1000;
const REVIEWS_PER_ROUND = 25;

/** What the alerter does on its own clock. Every replica does all of it, and the locks keep them apart. */
@Injectable()
export class Upkeep implements OnApplicationBootstrap {
  constructor(
    private readonly config: Config,
    private readonly loops: Loops,
    private readonly jobs: Jobs,
    private readonly relay: OutboxRelay,
    private readonly announcements: AnnouncementRepository,
    private readonly incidents: IncidentRepository,
    private readonly deliveries: DeliveryRepository,
    private readonly integrations: IntegrationRepository,
    private readonly silences: SilenceRepository,
    private readonly router: NoticeRouter,
    private readonly keeper: IncidentService,
  ) {}

  onApplicationBootstrap(): void {
    this.relay.start(ALERTS);
    this.loops.start('reviewing incidents', POLL_MS, () => this.reviewDue());
    this.loops.start('passing on announcements', POLL_MS, () =>
      this.announcements.drain((projectId, announcement) =>
        this.router.round(projectId, (round) => this.passOn(round, announcement)),
      ),
    );
    this.loops.start('forgetting what only served to end incidents', POLL_MS, async () => {
      await this.deliveries.forgetOfErasedAgents();
      await this.integrations.forgetRetired();
      return false;
    });
    this.jobs.every('alert-sweep', HOUR_MS, async () => {
      await this.silences.sweep(Date.now());
      await this.deliveries.sweep();
    });
  }

  /** Says whether anything was reviewed. One project's failure holds up no other. */
  private async reviewDue(): Promise<boolean> {
    let reviewed = false;
    for (const projectId of await this.incidents.projectsDue(Date.now())) {
      try {
        await this.router.round(projectId, (round) => this.reviewProject(round));
        reviewed = true;
      } catch (error) {
        log.error({ err: error, project_id: projectId }, 'a review of incidents failed, and will be tried again');
      }
    }
    return reviewed;
  }

  private async reviewProject(round: Round): Promise<void> {
    for (const incident of await this.incidents.due(round.tx, round.projectId, round.now, REVIEWS_PER_ROUND)) {
      // After an outage the topic lags, and a reminder must not page for what has ended meanwhile.
      const unheard = await this.incidents.unheard(round.tx, incident.agent_id);
      for (const verdict of unheard) await this.keeper.hear(round, verdict);
      if (unheard.length > 0) return;
      const agent = await this.incidents.agent(round.tx, incident.agent_id);
      if (agent) await this.keeper.revisit(round, agent, incident);
    }
  }

  private async passOn(round: Round, announcement: QueuedAnnouncement): Promise<void> {
    const agent = await this.incidents.agent(round.tx, announcement.agent_id);
    if (!agent) return;
    const notice = announcementNotice(announcement, agent, this.config.publicUrl);
    const scope = { agent: agent.name, environment: null, severity: notice.severity };
    const silence = silenceOver(round.silences, scope);
    const routed = route(round, settingsOf(agent).alert_integrations, scope);
    for (const recipient of [TOPIC, ...routed.map(({ id }) => id)])
      await this.router.post(round, agent.id, recipient, notice, silence);
    if (routed.length === 0) await this.router.logUnrouted(round, agent.id, notice);
  }
}
