import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { MonitoringModule } from '../monitoring.module.js';
import { MentionChooser } from './mention-chooser.js';
import { MentionEraser } from './mention-eraser.js';
import { MonitoringData } from './monitoring-data.js';
import { SummaryEraser } from './summary-eraser.js';

/** Erases and expires summaries, watches, episodes and verdicts. */
@Module({
  imports: [MonitoringModule, PrivacyModule, RunsModule],
  providers: [MentionChooser, MentionEraser, MonitoringData, SummaryEraser],
  exports: [MentionChooser],
})
export class MonitoringPrivacyModule {}
