import { AccessModule } from '@agentdrift/access';
import { IntakeModule } from '@agentdrift/intake';
import { MonitoringModule } from '@agentdrift/monitoring';
import { RunsModule } from '@agentdrift/runs';
import { Module } from '@nestjs/common';
import { DeliveryStats } from './delivery/delivery-stats.js';
import { DeliveryRepository } from './delivery/delivery.repository.js';
import { DeliveryService } from './delivery/delivery.service.js';
import { AlertCursorRepository } from './incidents/alert-cursor.repository.js';
import { IncidentCloser } from './incidents/incident-closer.js';
import { IncidentRepository } from './incidents/incident.repository.js';
import { PagingReader } from './paging/paging-reader.js';
import { LagReader } from './pipeline-lag/lag-reader.js';
import { AlertSettings } from './routing/alert-settings.js';
import { IntegrationRepository } from './routing/integration.repository.js';
import { IntegrationService } from './routing/integration.service.js';
import { RouteRepository } from './routing/route.repository.js';
import { RouteService } from './routing/route.service.js';
import { SilenceRepository } from './routing/silence.repository.js';
import { SilenceService } from './routing/silence.service.js';

/** Incidents, integrations, routes, silences and deliveries. */
@Module({
  imports: [AccessModule, IntakeModule, MonitoringModule, RunsModule],
  providers: [
    AlertCursorRepository,
    AlertSettings,
    DeliveryRepository,
    DeliveryService,
    DeliveryStats,
    IncidentCloser,
    IncidentRepository,
    IntegrationRepository,
    IntegrationService,
    LagReader,
    PagingReader,
    RouteRepository,
    RouteService,
    SilenceRepository,
    SilenceService,
  ],
  exports: [
    AlertCursorRepository,
    AlertSettings,
    DeliveryRepository,
    DeliveryService,
    DeliveryStats,
    IncidentCloser,
    IncidentRepository,
    IntegrationRepository,
    IntegrationService,
    LagReader,
    PagingReader,
    RouteRepository,
    RouteService,
    SilenceRepository,
    SilenceService,
  ],
})
export class AlertingModule {}
