import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { AgentFinder } from './agent-finder.js';
import { BaselineService } from './baselines/baseline.service.js';
import { Charts } from './baselines/charts.js';
import { DimensionReader } from './baselines/dimension-reader.js';
import { PinRepository } from './baselines/pin.repository.js';
import { SelfRunReader } from './baselines/self-run.reader.js';
import { EpisodeViews } from './episodes/episode-views.js';
import { EpisodeRepository } from './episodes/episode.repository.js';
import { EpisodeService } from './episodes/episode.service.js';
import { ReleaseRepository } from './episodes/release.repository.js';
import { VersionGate } from './gates/version-gate.js';
import { ConfigSection } from './settings/config-section.js';
import { ConfigRepository } from './settings/config.repository.js';
import { SaveGate } from './settings/save-gate.js';
import { HabitReader } from './summaries/habit.reader.js';
import { SparklineReader } from './summaries/sparkline.reader.js';
import { SummaryReader } from './summaries/summary.reader.js';
import { SummaryRepository } from './summaries/summary.repository.js';
import { AnnouncementRepository } from './watch/announcement.repository.js';
import { VerdictRepository } from './watch/verdict.repository.js';
import { WatchRepository } from './watch/watch.repository.js';
import { WatchService } from './watch/watch.service.js';

/** Summaries, the watch, episodes, baselines, releases and gates. */
@Module({
  imports: [PrivacyModule, RunsModule],
  providers: [
    AgentFinder,
    AnnouncementRepository,
    BaselineService,
    Charts,
    ConfigRepository,
    ConfigSection,
    DimensionReader,
    EpisodeRepository,
    EpisodeService,
    EpisodeViews,
    HabitReader,
    PinRepository,
    ReleaseRepository,
    SaveGate,
    SelfRunReader,
    SparklineReader,
    SummaryReader,
    SummaryRepository,
    VerdictRepository,
    VersionGate,
    WatchRepository,
    WatchService,
  ],
  exports: [
    AgentFinder,
    AnnouncementRepository,
    BaselineService,
    Charts,
    ConfigRepository,
    ConfigSection,
    DimensionReader,
    EpisodeRepository,
    EpisodeService,
    EpisodeViews,
    HabitReader,
    PinRepository,
    ReleaseRepository,
    SaveGate,
    SparklineReader,
    SummaryReader,
    SummaryRepository,
    VerdictRepository,
    VersionGate,
    WatchRepository,
    WatchService,
  ],
})
export class MonitoringModule {}
