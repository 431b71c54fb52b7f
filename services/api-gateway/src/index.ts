import { AccessModule, AccessSweepModule } from '@agentdrift/access';
import { AlertingModule } from '@agentdrift/alerting';
import { IntakeModule } from '@agentdrift/intake';
import { MonitoringModule } from '@agentdrift/monitoring';
import type { Service } from '@agentdrift/platform';
import { PrivacyModule } from '@agentdrift/privacy';
import { ReplayModule } from '@agentdrift/replay';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { AuditController } from './access/audit.controller.js';
import { KeysController } from './access/keys.controller.js';
import { MembersController } from './access/members.controller.js';
import { OidcController } from './access/oidc.controller.js';
import { ProjectsController } from './access/projects.controller.js';
import { SignInController } from './access/sign-in.controller.js';
import { AgentsController } from './agents/agents.controller.js';
import { DeliveriesController } from './alerts/deliveries.controller.js';
import { IntegrationsController } from './alerts/integrations.controller.js';
import { RoutesController } from './alerts/routes.controller.js';
import { SilencesController } from './alerts/silences.controller.js';
import { serveApiDocumentation } from './api-documentation.js';
import { BaselinesController } from './baselines/baselines.controller.js';
import { serveDashboard } from './dashboard-files.js';
import { EpisodesController } from './episodes/episodes.controller.js';
import { ReleasesController } from './episodes/releases.controller.js';
import { GatesController } from './gates/gates.controller.js';
import { DeadLettersController } from './intake/dead-letters.controller.js';
import { ScoresController } from './intake/scores.controller.js';
import { InstallationMetrics } from './operations/installation-metrics.js';
import { DataOwnersModule } from './privacy/data-owners.module.js';
import { EncryptionKeysController } from './privacy/encryption-keys.controller.js';
import { ErasuresController } from './privacy/erasures.controller.js';
import { Exporter } from './privacy/exporter.js';
import { PrivacyController } from './privacy/privacy.controller.js';
import { ReplaySessionsController } from './replay/replay-sessions.controller.js';
import { ReplaysController } from './replay/replays.controller.js';
import { RunsController } from './runs/runs.controller.js';
import { SettingsController } from './settings/settings.controller.js';
import { Settings } from './settings/settings.js';

@Module({
  imports: [
    AccessModule,
    AccessSweepModule,
    AlertingModule,
    DataOwnersModule,
    IntakeModule,
    MonitoringModule,
    PrivacyModule,
    ReplayModule,
    RunsModule,
  ],
  controllers: [
    SignInController,
    OidcController,
    ProjectsController,
    KeysController,
    MembersController,
    AuditController,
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
  providers: [Settings, InstallationMetrics, Exporter],
})
class GatewayModule {}

export { ingestForwarding } from './ingest-forwarding.js';

export const apiGateway: Service = {
  name: 'api-gateway',
  module: GatewayModule,
  installationMetrics: (app) => app.get(InstallationMetrics).read(),
  setUp(app) {
    serveApiDocumentation(app);
    serveDashboard(app);
  },
};
