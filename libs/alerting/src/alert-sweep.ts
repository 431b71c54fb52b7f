import { HOUR_MS, SECOND_MS } from '@agentdrift/contracts';
import { Jobs, Loops } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { DeliveryRepository } from './delivery/delivery.repository.js';
import { IntegrationRepository } from './routing/integration.repository.js';
import { SilenceRepository } from './routing/silence.repository.js';

/** Deletes what alerting no longer needs. */
@Injectable()
export class AlertSweep implements OnApplicationBootstrap {
  constructor(
    private readonly loops: Loops,
    private readonly jobs: Jobs,
    private readonly deliveries: DeliveryRepository,
    private readonly integrations: IntegrationRepository,
    private readonly silences: SilenceRepository,
  ) {}

  onApplicationBootstrap(): void {
    // These rows hold an erased agent's name or a deleted integration's secrets, so they do not wait for the hour.
    this.loops.start('forgetting what only served to end incidents', SECOND_MS, async () => {
      await this.deliveries.forgetOfErasedAgents();
      await this.integrations.forgetRetired();
      return false;
    });
    this.jobs.every('alert-sweep', HOUR_MS, async () => {
      await this.silences.sweep(Date.now());
      await this.deliveries.sweep();
    });
  }
}
