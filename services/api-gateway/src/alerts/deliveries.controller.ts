import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Caller, type Principal } from '@agentdrift/access';
import { DeliveryRepository, IncidentRepository, Integrations, type LoggedDelivery } from '@agentdrift/alerting';
import {
  type DeliveriesQuery,
  deliveriesQuerySchema,
  type Delivery,
  type DeliveryList,
  deliveryListSchema,
  deliverySchema,
  isoTime,
  keepsAlertsOpen,
  type Notice,
  reasonToSkip,
  SECOND_MS,
} from '@agentdrift/contracts';
import { API_ROOT, Config, Endpoint, Problem } from '@agentdrift/platform';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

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

@ApiTags('Alerts')
@Controller(API_ROOT)
export class DeliveriesController {
  constructor(
    private readonly config: Config,
    private readonly deliveries: DeliveryRepository,
    private readonly incidents: IncidentRepository,
    private readonly integrations: Integrations,
  ) {}

  @Endpoint('GET', 'deliveries', {
    summary: 'Read the delivery log',
    permission: 'drift:read',
    response: deliveryListSchema,
  })
  async list(
    @Caller() { project }: Principal,
    @Query({ schema: deliveriesQuerySchema }) query: DeliveriesQuery,
  ): Promise<DeliveryList> {
    return { deliveries: (await this.deliveries.list(project.id, query)).map(view) };
  }

  @Endpoint('POST', 'deliveries/:id/redeliver', {
    summary: 'Send a notice again, with the id that it had',
    permission: 'agents:operate',
    response: deliverySchema,
    status: 202,
  })
  async redeliver(@Caller() caller: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<Delivery> {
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

  @Endpoint('POST', 'integrations/:name/test', {
    summary: 'Send a test notice',
    description:
      'It is tried once. The answer waits up to 20 seconds for the outcome, which is in `state` and `detail`.',
    permission: 'project:manage',
    response: deliverySchema,
  })
  async test(@Caller() caller: Principal, @Param('name') name: string): Promise<Delivery> {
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
