import { setTimeout as sleep } from 'node:timers/promises';
import { endsIncident, type IntegrationType, type Silence, silenceOver } from '@agentdrift/contracts';
import { backoffMs, log, type Loop, Loops, METRICS, Outbound } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { IntegrationRepository } from '../routing/integration.repository.js';
import { SilenceRepository } from '../routing/silence.repository.js';
import { type ClaimedDelivery, DeliveryRepository, type Settlement } from './delivery.repository.js';
import { settlementOf } from './outcome.js';
import { send } from './send.js';

const POLL_MS = 500;
const MOST_IN_FLIGHT = 1000;
const SETTLE_TRIES = 8;

/** Sends the deliveries that are due. Replicas share them by lease, and no send waits for another. */
@Injectable()
export class DeliveryWorker implements OnApplicationBootstrap, OnModuleDestroy {
  private loop: Loop | undefined;
  private readonly inFlight = new Set<Promise<void>>();

  constructor(
    private readonly loops: Loops,
    private readonly outbound: Outbound,
    private readonly deliveries: DeliveryRepository,
    private readonly integrations: IntegrationRepository,
    private readonly incidents: IncidentRepository,
    private readonly silences: SilenceRepository,
  ) {}

  onApplicationBootstrap(): void {
    this.loop = this.loops.start('delivering notices', POLL_MS, () => this.setOff());
  }

  /** What is on its way is recorded before the process stops, so that a restart repeats nothing. */
  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
    await Promise.all(this.inFlight);
  }

  wake(): void {
    this.loop?.wake();
  }

  private async setOff(): Promise<boolean> {
    for (const delivery of await this.deliveries.claim(MOST_IN_FLIGHT - this.inFlight.size)) {
      const flight: Promise<void> = this.deliver(delivery)
        .catch((error: unknown) => log.error({ err: error }, 'a delivery broke off, and will be tried again'))
        .finally(() => {
          this.inFlight.delete(flight);
          this.wake();
        });
      this.inFlight.add(flight);
    }
    return false;
  }

  private async deliver(delivery: ClaimedDelivery): Promise<void> {
    const { id, project_id, integration_id, integration, notice } = delivery;
    if (delivery.state === 'delivered' && delivery.outdated) return this.settle(delivery, { state: 'delivered' });
    const target = await this.integrations.target(integration_id);
    if (!target) return;
    const silence = await this.silenceHolding(delivery);
    if (silence) return this.holdBack(delivery, target.type, silence);
    const failure = await send(this.outbound, target, notice);
    const settlement = settlementOf(delivery, target.type, failure, Date.now());
    METRICS.deliveries.inc({ type: target.type, outcome: failure ? 'failed' : 'delivered' });
    if (failure) log.warn({ delivery: id, integration, ...settlement }, 'a notice was not delivered');
    if (failure?.retryAfterMs) await this.integrations.pause(integration_id, failure.retryAfterMs);
    if (failure?.gone) await this.integrations.disable(integration_id);
    await this.settle(delivery, settlement);
    await this.integrations.noteAttempt(integration_id, failure && !failure.partial ? failure.detail : null);
    // A page that failed stands for no other incident's, and a disabled integration's alerts go elsewhere.
    if (settlement.state === 'failed' && (notice.page || failure?.gone))
      await this.incidents.withLock(project_id, (tx) => this.incidents.reviewSoon(tx, project_id));
  }

  /** A silence may have begun since the notice was queued. Asking for a redelivery overrides those that had begun by then. */
  private async silenceHolding({
    project_id,
    state,
    notice,
    redelivered_at,
  }: ClaimedDelivery): Promise<Silence | undefined> {
    const { agent, environment } = notice;
    if (state !== 'pending' || agent === null || endsIncident(notice)) return undefined;
    const silences = await this.silences.inForce(project_id, Date.now());
    const binding = silences.filter(({ created_at }) => !redelivered_at || new Date(created_at) > redelivered_at);
    return silenceOver(binding, { agent, environment });
  }

  /** The recipient still hears of the incident's end, since an attempt that timed out may have arrived. */
  private holdBack(delivery: ClaimedDelivery, type: IntegrationType, silence: Silence): Promise<void> {
    const { project_id, integration_id, notice } = delivery;
    return this.incidents.withLock(project_id, async (tx) => {
      await this.deliveries.skip(tx, delivery, `Silenced until ${silence.ends_at}.`);
      const incident = notice.incident && (await this.incidents.find(tx, notice.incident.id));
      if (!incident) return;
      if (type === 'alertmanager') await this.deliveries.refreshLatest(tx, incident.id, integration_id);
      const told = incident.told.map((entry) =>
        entry.recipient === integration_id ? { ...entry, owed: entry.owed ?? notice.cause } : entry,
      );
      await this.incidents.save(tx, project_id, { ...incident, told, silenced_by: silence.id }, Date.now());
    });
  }

  /** Rides out a short outage of the database: a notice whose outcome is not recorded is sent again. */
  private async settle(delivery: ClaimedDelivery, settlement: Settlement): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.deliveries.settle(delivery, settlement);
      } catch (error) {
        if (tries === SETTLE_TRIES) throw error;
        await sleep(backoffMs(tries));
      }
    }
  }
}
