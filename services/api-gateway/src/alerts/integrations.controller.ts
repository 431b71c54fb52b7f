import { Caller, type Principal } from '@agentdrift/access';
import { IntegrationService } from '@agentdrift/alerting';
import {
  type CreatedIntegration,
  createdIntegrationSchema,
  type IntegrationList,
  integrationListSchema,
  integrationSchema,
  type IntegrationView,
  type NewIntegration,
  newIntegrationSchema,
  type Target,
  targetSchema,
} from '@agentdrift/contracts';
import { API_ROOT, Endpoint } from '@agentdrift/platform';
import { Body, Controller, Param } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';

@ApiTags('Alerts')
@Controller(`${API_ROOT}/integrations`)
export class IntegrationsController {
  constructor(private readonly integrations: IntegrationService) {}

  @Endpoint('GET', '', {
    summary: "List the project's integrations, without their URLs and secrets",
    permission: 'drift:read',
    response: integrationListSchema,
  })
  async list(@Caller() caller: Principal): Promise<IntegrationList> {
    return { integrations: await this.integrations.list(caller) };
  }

  @Endpoint('POST', '', {
    summary: 'Add an integration',
    description: "Until a route names it, it gets every alert that no route and no agent's own list takes.",
    permission: 'project:manage',
    response: createdIntegrationSchema,
    status: 201,
  })
  create(
    @Caller() caller: Principal,
    @Body({ schema: newIntegrationSchema }) { name, ...target }: NewIntegration,
  ): Promise<CreatedIntegration> {
    return this.integrations.create(caller, name, target);
  }

  @Endpoint('PUT', ':name', {
    summary: "Replace an integration's address and secrets",
    description:
      "What it failed to take of open incidents is sent again. A webhook's old secret also signs for a day. " +
      'With a new PagerDuty key, open incidents are resolved under the old key and opened under the new.',
    permission: 'project:manage',
    response: integrationSchema,
  })
  replace(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Body({ schema: targetSchema }) target: Target,
  ): Promise<IntegrationView> {
    return this.integrations.replace(caller, name, target);
  }

  @Endpoint('DELETE', ':name', {
    summary: 'Delete an integration that no route or agent names',
    description: 'What is open in PagerDuty or Alertmanager is resolved there.',
    permission: 'project:manage',
  })
  remove(@Caller() caller: Principal, @Param('name') name: string): Promise<void> {
    return this.integrations.remove(caller, name);
  }
}
