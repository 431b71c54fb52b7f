import { MonitoringModule } from '@agentdrift/monitoring';
import { Module } from '@nestjs/common';
import { ReplayModule } from '../replay.module.js';
import { Dispatcher } from './dispatcher.js';
import { Finisher } from './finisher.js';
import { ReplayRunner } from './replay-runner.js';

/** Runs the replays that are asked for or scheduled. */
@Module({
  imports: [MonitoringModule, ReplayModule],
  providers: [Dispatcher, ReplayRunner, Finisher],
})
export class ReplayRunnerModule {}
