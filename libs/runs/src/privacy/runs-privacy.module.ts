import { PrivacyModule } from '@agentdrift/privacy';
import { Module } from '@nestjs/common';
import { RunsModule } from '../runs.module.js';
import { AgentExpiry } from './agent-expiry.js';
import { BlockEraser } from './block-eraser.js';
import { RunEraser } from './run-eraser.js';
import { RunExpiry } from './run-expiry.js';
import { RunTextUpgrade } from './run-text-upgrade.js';
import { RunsData } from './runs-data.js';

/** Erases and expires agents, runs and bodies. */
@Module({
  imports: [PrivacyModule, RunsModule],
  providers: [AgentExpiry, BlockEraser, RunEraser, RunExpiry, RunTextUpgrade, RunsData],
  exports: [RunExpiry],
})
export class RunsPrivacyModule {}
