import { AccessModule } from '@agentdrift/access';
import { IntakeModule } from '@agentdrift/intake';
import { MonitoringModule } from '@agentdrift/monitoring';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { DeliveryRepository } from './delivery/delivery.repository.js';
import { AlertCursorRepository } from './incidents/alert-cursor.repository.js';
import { IncidentCloser } from './incidents/incident-closer.js';
import { IncidentRepository } from './incidents/incident.repository.js';
import { PagingReader } from './paging/paging-reader.js';
import { LagReader } from './pipeline-lag/lag-reader.js';
import { AlertSettings } from './routing/alert-settings.js';
import { IntegrationRepository } from './routing/integration.repository.js';
import { Integrations } from './routing/integrations.js';
import { RouteRepository } from './routing/route.repository.js';
import { SilenceRepository } from './routing/silence.repository.js';

/** Incidents, integrations, routes, silences and deliveries. */
@Module({
  imports: [AccessModule, IntakeModule, MonitoringModule, RunsModule],
  providers: [
    AlertCursorRepository,
    AlertSettings,
    DeliveryRepository,
    IncidentCloser,
    IncidentRepository,
    IntegrationRepository,
    Integrations,
    LagReader,
    PagingReader,
    RouteRepository,
    SilenceRepository,
  ],
  exports: [
    AlertCursorRepository,
    AlertSettings,
    DeliveryRepository,
    IncidentCloser,
    IncidentRepository,
    IntegrationRepository,
    Integrations,
    LagReader,
    PagingReader,
    RouteRepository,
    SilenceRepository,
  ],
})
export class AlertingModule {}
