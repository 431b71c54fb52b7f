import { PrivacyModule } from '@agentdrift/privacy';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { AgentFinder } from './agent-finder.js';
import { BaselineService } from './baselines/baseline.service.js';
import { Charts } from './baselines/charts.js';
import { DimensionReader } from './baselines/dimension-reader.js';
import { PinRepository } from './baselines/pin.repository.js';
import { PinService } from './baselines/pin.service.js';
import { SelfRunRepository } from './baselines/self-run.repository.js';
import { SelfRunService } from './baselines/self-run.service.js';
import { EpisodeWriter } from './episodes/episode-writer.js';
import { EpisodeRepository } from './episodes/episode.repository.js';
import { EpisodeService } from './episodes/episode.service.js';
import { ReleaseRepository } from './episodes/release.repository.js';
import { ReleaseService } from './episodes/release.service.js';
import { VersionGate } from './gates/version-gate.js';
import { AgentLister } from './reports/agent-lister.js';
import { Reports } from './reports/reports.js';
import { ConfigSection } from './settings/config-section.js';
import { ConfigRepository } from './settings/config.repository.js';
import { SaveGate } from './settings/save-gate.js';
import { SettingsService } from './settings/settings.service.js';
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
    AgentLister,
    AnnouncementRepository,
    BaselineService,
    Charts,
    ConfigRepository,
    ConfigSection,
    DimensionReader,
    EpisodeRepository,
    EpisodeService,
    EpisodeWriter,
    HabitReader,
    PinRepository,
    PinService,
    ReleaseRepository,
    ReleaseService,
    Reports,
    SaveGate,
    SelfRunRepository,
    SelfRunService,
    SettingsService,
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
    AgentLister,
    AnnouncementRepository,
    BaselineService,
    Charts,
    ConfigSection,
    DimensionReader,
    EpisodeRepository,
    EpisodeService,
    EpisodeWriter,
    HabitReader,
    PinRepository,
    PinService,
    ReleaseRepository,
    ReleaseService,
    Reports,
    SelfRunService,
    SettingsService,
    SummaryReader,
    SummaryRepository,
    VerdictRepository,
    VersionGate,
    WatchRepository,
    WatchService,
  ],
})
export class MonitoringModule {}
