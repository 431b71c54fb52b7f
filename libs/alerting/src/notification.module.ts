import { AccessModule } from '@agentdrift/access';
import { MonitoringModule } from '@agentdrift/monitoring';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { AlertingModule } from './alerting.module.js';
import { DeliveryWorker } from './delivery/delivery-worker.js';
import { IncidentService } from './incidents/incident.service.js';
import { LagNoticeRepository } from './pipeline-lag/lag-notice.repository.js';
import { LagNotices } from './pipeline-lag/lag-notices.js';
import { NoticeRouter } from './routing/notice-router.js';
import { AlertSweep } from './alert-sweep.js';
import { IncidentReviewer } from './incidents/incident-reviewer.js';
import { AnnouncementRouter } from './routing/announcement-router.js';

/** Turns verdicts into notices, and delivers them. */
@Module({
  imports: [AccessModule, AlertingModule, MonitoringModule, RunsModule],
  providers: [
    DeliveryWorker,
    NoticeRouter,
    IncidentService,
    IncidentReviewer,
    AnnouncementRouter,
    AlertSweep,
    LagNotices,
    LagNoticeRepository,
  ],
  exports: [IncidentService],
})
export class NotificationModule {}
