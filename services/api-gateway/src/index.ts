import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { AccessModule } from './access/access.module.js';
import { AgentFinder } from './agents/agent-finder.js';
import { AgentsController } from './agents/agents.controller.js';
import { PagingReader } from './agents/paging-reader.js';
import { Reports } from './agents/reports.js';
import { AlertSettings } from './alerts/alert-settings.js';
import { IncidentCloser } from './alerts/incident-closer.js';
import { Integrations } from './alerts/integrations.js';
import { DeliveriesController } from './alerts/deliveries.controller.js';
import { IntegrationsController } from './alerts/integrations.controller.js';
import { RoutesController } from './alerts/routes.controller.js';
import { SilencesController } from './alerts/silences.controller.js';
import { serveApiDocumentation } from './api-documentation.js';
import { serveDashboard } from './dashboard-files.js';
import { DeadLettersController } from './intake/dead-letters.controller.js';
import { ScoresController } from './intake/scores.controller.js';
import { BaselinesController } from './baselines/baselines.controller.js';
import { Charts } from './baselines/charts.js';
import { EpisodeViews } from './episodes/episode-views.js';
import { EpisodesController } from './episodes/episodes.controller.js';
import { ReleasesController } from './episodes/releases.controller.js';
import { GatesController } from './gates/gates.controller.js';
import { VersionGate } from './gates/version-gate.js';
import { ReplaySection } from './replay/replay-section.js';
import { ReplaySessionsController } from './replay/replay-sessions.controller.js';
import { ReplayStarter } from './replay/replay-starter.js';
import { ReplaysController } from './replay/replays.controller.js';
import { EncryptionKeysController } from './privacy/encryption-keys.controller.js';
import { ErasureWorker } from './privacy/erasure-worker.js';
import { ErasuresController } from './privacy/erasures.controller.js';
import { Exporter } from './privacy/exporter.js';
import { KeyRotation } from './privacy/key-rotation.js';
import { PrivacyController } from './privacy/privacy.controller.js';
import { RunsController } from './runs/runs.controller.js';
import { ConfigSection } from './settings/config-section.js';
import { SaveGate } from './settings/save-gate.js';
import { SettingsController } from './settings/settings.controller.js';
import { Settings } from './settings/settings.js';

export { ingestForwarding } from './ingest-forwarding.js';

// prettier-ignore
@Module({
  imports: [AccessModule],
  controllers: [
    AgentsController,
    RunsController,
    ScoresController,
    DeadLettersController,
    DeliveriesController,
    IntegrationsController,
    RoutesController,
    SilencesController,
    PrivacyController,
    ErasuresController,
    EncryptionKeysController,
    EpisodesController,
    ReleasesController,
    BaselinesController,
    SettingsController,
    ReplaysController,
    ReplaySessionsController,
    GatesController,
  ],
  providers: [
    AgentFinder,
    Reports,
    PagingReader,
    ErasureWorker,
    Exporter,
    KeyRotation,
    EpisodeViews,
    Integrations,
    IncidentCloser,
    AlertSettings,
    Charts,
    Settings,
    ConfigSection,
    ReplaySection,
    ReplayStarter,
    SaveGate,
    VersionGate,
  ],
})
class GatewayModule {}

export const apiGateway: Service = {
  module: GatewayModule,
  oversees: true,
  setUp(app) {
    serveApiDocumentation(app);
    serveDashboard(app);
  },
};
