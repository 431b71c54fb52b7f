import { MonitoringModule } from '@agentdrift/monitoring';
import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { ReplayModule } from '../replay.module.js';
import { Dispatcher } from './dispatcher.js';
import { Finisher } from './finisher.js';
import { ReplayRunner } from './replay-runner.js';

/** Runs the replays that are asked for or scheduled. */
@Module({
  imports: [MonitoringModule, PrivacyModule, ReplayModule, RunsModule],
  providers: [Dispatcher, ReplayRunner, Finisher],
})
export class ReplayRunnerModule {}
