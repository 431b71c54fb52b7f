import { RunsPrivacyModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { ReplayData } from './replay-data.js';

/** Erases and expires sessions and replays' results. */
@Module({
  imports: [RunsPrivacyModule],
  providers: [ReplayData],
})
export class ReplayPrivacyModule {}
