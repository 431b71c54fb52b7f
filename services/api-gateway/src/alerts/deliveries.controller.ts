import { Caller, type Principal } from '@agentdrift/access';
import { DeliveryService } from '@agentdrift/alerting';
import {
  type DeliveriesQuery,
  deliveriesQuerySchema,
  type Delivery,
  type DeliveryList,
  deliveryListSchema,
  deliverySchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';

@ApiTags('Alerts')
@Controller(API_ROOT)
export class DeliveriesController {
  constructor(private readonly deliveries: DeliveryService) {}

  @Endpoint('GET', 'deliveries', {
    summary: 'Read the delivery log',
    permission: 'drift:read',
    response: deliveryListSchema,
  })
  async list(
    @Caller() caller: Principal,
    @Query({ schema: deliveriesQuerySchema }) query: DeliveriesQuery,
  ): Promise<DeliveryList> {
    return { deliveries: await this.deliveries.list(caller, query) };
  }

  @Endpoint('POST', 'deliveries/:id/redeliver', {
    summary: 'Send a notice again, with the id that it had',
    permission: 'agents:operate',
    response: deliverySchema,
    status: 202,
  })
  redeliver(@Caller() caller: Principal, @Param('id', { schema: z.uuid() }) id: string): Promise<Delivery> {
    return this.deliveries.redeliver(caller, id);
  }

  @Endpoint('POST', 'integrations/:name/test', {
    summary: 'Send a test notice',
    description:
      'It is tried once. The answer waits up to 20 seconds for the outcome, which is in `state` and `detail`.',
    permission: 'project:manage',
    response: deliverySchema,
  })
  test(@Caller() caller: Principal, @Param('name') name: string): Promise<Delivery> {
    return this.deliveries.sendTest(caller, name);
  }
}
