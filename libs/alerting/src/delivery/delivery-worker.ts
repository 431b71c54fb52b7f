import { setTimeout as sleep } from 'node:timers/promises';
import { endsIncident, type IntegrationType, type Silence, silenceOver } from '@agentdrift/contracts';
import { backoffMs, log, type Loop, Loops, METRICS, Outbound } from '@agentdrift/platform';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { IntegrationRepository } from '../routing/integration.repository.js';
import { SilenceRepository } from '../routing/silence.repository.js';
import { type ClaimedDelivery, DeliveryRepository, type Outcome } from './delivery.repository.js';
import { outcomeOf } from './outcome.js';
import { send } from './send.js';

const POLL_MS = 500;
const MAX_IN_FLIGHT = 1000;
const RECORD_TRIES = 8;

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
    this.loop = this.loops.start('delivering notices', POLL_MS, () => this.sendDue());
  }

  /** Sends in flight are finished and recorded before the process stops, so that a restart repeats nothing. */
  async onModuleDestroy(): Promise<void> {
    await this.loop?.stop();
    await Promise.all(this.inFlight);
  }

  wake(): void {
    this.loop?.wake();
  }

  private async sendDue(): Promise<boolean> {
    for (const delivery of await this.deliveries.claim(MAX_IN_FLIGHT - this.inFlight.size)) {
      const sending: Promise<void> = this.deliver(delivery)
        .catch((error: unknown) => log.error({ err: error }, 'a delivery broke off, and will be tried again'))
        .finally(() => {
          this.inFlight.delete(sending);
          this.wake();
        });
      this.inFlight.add(sending);
    }
    return false;
  }

  private async deliver(delivery: ClaimedDelivery): Promise<void> {
    const { id, project_id, integration_id, integration, notice } = delivery;
    if (delivery.state === 'delivered' && delivery.outdated) return this.record(delivery, { state: 'delivered' });
    const target = await this.integrations.target(integration_id);
    if (!target) return;
    const silence = await this.silenceInForce(delivery);
    if (silence) return this.skipSilenced(delivery, target.type, silence);
    const failure = await send(this.outbound, target, notice);
    const outcome = outcomeOf(delivery, target.type, failure, Date.now());
    METRICS.deliveries.inc({ type: target.type, outcome: failure ? 'failed' : 'delivered' });
    if (failure) log.warn({ delivery: id, integration, ...outcome }, 'a notice was not delivered');
    if (failure?.retryAfterMs) await this.integrations.pause(integration_id, failure.retryAfterMs);
    if (failure?.gone) await this.integrations.disable(integration_id);
    await this.record(delivery, outcome);
    await this.integrations.noteAttempt(integration_id, failure && !failure.partial ? failure.detail : null);
    // Incidents grouped under a failed page must now page, and a disabled integration's alerts are routed anew.
    if (outcome.state === 'failed' && (notice.page || failure?.gone))
      await this.incidents.withLock(project_id, (tx) => this.incidents.reviewSoon(tx, project_id));
  }

  /** A silence may have begun since the notice was queued. Asking for a redelivery overrides those that had begun by then. */
  private async silenceInForce({
    project_id,
    state,
    notice,
    redelivered_at,
  }: ClaimedDelivery): Promise<Silence | undefined> {
    const { agent, environment } = notice;
    if (state !== 'pending' || agent === null || endsIncident(notice)) return undefined;
    const silences = await this.silences.inForce(project_id, Date.now());
    const applicable = silences.filter(({ created_at }) => !redelivered_at || new Date(created_at) > redelivered_at);
    return silenceOver(applicable, { agent, environment });
  }

  /** The recipient still gets the incident's closing notice, since an earlier attempt that timed out may have arrived. */
  private skipSilenced(delivery: ClaimedDelivery, type: IntegrationType, silence: Silence): Promise<void> {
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

  /** Retries through a short outage of the database, because a notice whose outcome is not recorded is sent again. */
  private async record(delivery: ClaimedDelivery, outcome: Outcome): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.deliveries.recordOutcome(delivery, outcome);
      } catch (error) {
        if (tries === RECORD_TRIES) throw error;
        await sleep(backoffMs(tries));
      }
    }
  }
}
