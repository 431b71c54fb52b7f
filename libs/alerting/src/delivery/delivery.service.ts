import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Principal } from '@agentdrift/access';
import {
  type DeliveriesQuery,
  type Delivery,
  isoTime,
  keepsAlertsOpen,
  type Notice,
  reasonToSkip,
  SECOND_MS,
} from '@agentdrift/contracts';
import { Config, Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { IntegrationService } from '../routing/integration.service.js';
import { DeliveryRepository, type LoggedDelivery } from './delivery.repository.js';

const TEST_WAIT_MS = 20 * SECOND_MS;
const TEST_POLL_MS = 100;

const view = ({ integration_id: _id, outdated: _outdated, ...delivery }: LoggedDelivery): Delivery => delivery;

const testNotice = ({ project, actor }: Principal, integration: string, publicUrl: string): Notice => ({
  id: randomUUID(),
  type: 'test',
  at: isoTime(Date.now()),
  project: project.name,
  agent: null,
  environment: null,
  title: 'Test notice from Agent Drift',
  summary: `Sent by ${actor} to try the integration "${integration}". Nothing is wrong.`,
  link: `${publicUrl}/?project=${encodeURIComponent(project.name)}`,
  severity: 'low',
  page: false,
  quiet_reason: 'informational',
});

/** The delivery log, and the deliveries that a person asks for. */
@Injectable()
export class DeliveryService {
  constructor(
    private readonly config: Config,
    private readonly deliveries: DeliveryRepository,
    private readonly incidents: IncidentRepository,
    private readonly integrations: IntegrationService,
  ) {}

  async list({ project }: Principal, query: DeliveriesQuery): Promise<Delivery[]> {
    return (await this.deliveries.list(project.id, query)).map(view);
  }

  async redeliver(caller: Principal, id: string): Promise<Delivery> {
    const { integration_id, notice, outdated, state } = await this.find(caller, id);
    const type = await this.integrations.typeOf(caller, integration_id);
    if (!type) throw new Problem(409, 'This notice has no integration to go to.');
    const refusal = reasonToSkip(type, notice);
    if (refusal) throw new Problem(409, refusal);
    // An old notice could reopen an alert for good.
    if (keepsAlertsOpen(type) && notice.incident && (outdated || state === 'skipped'))
      throw new Problem(409, `Only an incident's latest notice can go to ${type} again, and none that was silenced.`);
    await this.deliveries.queueAgain(id);
    return view(await this.find(caller, id));
  }

  /** Queues a test notice, and waits a limited time for the alerter to try it. */
  async sendTest(caller: Principal, name: string): Promise<Delivery> {
    const projectId = caller.project.id;
    const notice = testNotice(caller, name, this.config.publicUrl);
    const id = await this.incidents.withLock(projectId, async (tx) => {
      const integration = await this.integrations.find(caller, name, tx);
      return this.deliveries.add(tx, { projectId, agentId: null, integration, notice });
    });
    for (const deadline = Date.now() + TEST_WAIT_MS; ; await sleep(TEST_POLL_MS)) {
      const delivery = await this.find(caller, id!);
      if (delivery.state !== 'pending' || Date.now() > deadline) return view(delivery);
    }
  }

  private async find({ project }: Principal, id: string): Promise<LoggedDelivery> {
    const delivery = await this.deliveries.find(project.id, id);
    if (!delivery) throw new Problem(404, `The project ${project.name} has no delivery ${id}.`);
    return delivery;
  }
}
