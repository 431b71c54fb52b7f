import { MonitoringPrivacyModule } from '@agentdrift/monitoring';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { AlertingModule } from '../alerting.module.js';
import { AlertingData } from './alerting-data.js';

/** Erases from incidents and notices. */
@Module({
  imports: [AlertingModule, MonitoringPrivacyModule, RunsModule],
  providers: [AlertingData],
})
export class AlertingPrivacyModule {}
