import { randomBytes } from 'node:crypto';
import type { Principal } from '@agentdrift/access';
import {
  ALERT_LIMITS,
  type CreatedIntegration,
  DAY_MS,
  type IntegrationType,
  type IntegrationView,
  keepsAlertsOpen,
  type Target,
} from '@agentdrift/contracts';
import { Outbound, type OutboundRefused, Problem, type Transaction } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DeliveryRepository } from '../delivery/delivery.repository.js';
import { IncidentCloser } from '../incidents/incident-closer.js';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { type Integration, IntegrationRepository, type StoredTarget } from './integration.repository.js';
import { RouteRepository } from './route.repository.js';

const OLD_SECRET_SIGNS_FOR_MS = DAY_MS;
const USERS_NAMED = 10;

const view = ({ name, type, destination, disabled, created_at }: Integration): IntegrationView => ({
  name,
  type,
  destination,
  disabled,
  created_at: created_at.toISOString(),
});

function withSecretsOf(old: StoredTarget, target: Target): StoredTarget {
  if (old.type !== 'webhook' || target.type !== 'webhook') return target;
  if (!target.secret || target.secret === old.secret) return { ...old, url: target.url };
  return { ...target, previous: { secret: old.secret!, until: Date.now() + OLD_SECRET_SIGNS_FOR_MS } };
}

@Injectable()
export class IntegrationService {
  constructor(
    private readonly outbound: Outbound,
    private readonly integrations: IntegrationRepository,
    private readonly incidents: IncidentRepository,
    private readonly routes: RouteRepository,
    private readonly deliveries: DeliveryRepository,
    private readonly closer: IncidentCloser,
  ) {}

  async list({ project }: Principal): Promise<IntegrationView[]> {
    return (await this.integrations.list(project.id)).map(view);
  }

  async find({ project }: Principal, name: string, tx?: Transaction): Promise<Integration> {
    const found = (await this.integrations.list(project.id, tx)).find((candidate) => candidate.name === name);
    if (!found) throw new Problem(404, `The project ${project.name} has no integration named "${name}".`);
    return found;
  }

  /** Undefined for one that has been deleted, or replaced by one with another key. */
  async typeOf({ project }: Principal, id: number | null): Promise<IntegrationType | undefined> {
    return (await this.integrations.list(project.id)).find((candidate) => candidate.id === id)?.type;
  }

  async create({ project }: Principal, name: string, target: Target): Promise<CreatedIntegration> {
    await this.checkAddress(target);
    const generated = target.type === 'webhook' &&
      !target.secret && { secret: `whsec_${randomBytes(32).toString('base64')}` };
    return this.incidents.reconfigure(project.id, async (tx) => {
      const existing = await this.integrations.list(project.id, tx);
      if (existing.some((other) => other.name === name))
        throw new Problem(409, `The project ${project.name} already has an integration named "${name}".`);
      if (existing.length >= ALERT_LIMITS.integrations)
        throw new Problem(409, `A project can have ${ALERT_LIMITS.integrations} integrations.`);
      return { ...view(await this.integrations.save(tx, project.id, name, { ...target, ...generated })), ...generated };
    });
  }

  async replace(caller: Principal, name: string, target: Target): Promise<IntegrationView> {
    await this.checkAddress(target);
    return this.incidents.reconfigure(caller.project.id, async (tx) => {
      const integration = await this.find(caller, name, tx);
      const { id, type } = integration;
      if (type !== target.type) throw new Problem(409, `"${name}" is of the type ${type}, which cannot be changed.`);
      const old = await this.integrations.target(id, tx);
      // PagerDuty resolves an alert only by the key that opened it. To the alerter, the new key is a new recipient.
      if (old?.type === 'pagerduty' && target.type === 'pagerduty' && old.routing_key !== target.routing_key)
        await this.retire(tx, caller.project.id, integration);
      const saved = await this.integrations.save(tx, caller.project.id, name, withSecretsOf(old!, target));
      await this.deliveries.resume(tx, saved.id);
      return view(saved);
    });
  }

  /** Refuses while a route or an agent names it, since their alerts would stop unnoticed. */
  remove(caller: Principal, name: string): Promise<void> {
    const projectId = caller.project.id;
    return this.incidents.reconfigure(projectId, async (tx) => {
      const integration = await this.find(caller, name, tx);
      const routes = await this.routes.list(projectId, tx);
      const users = [
        ...routes.flatMap(({ integrations }, index) => (integrations.includes(name) ? [`route ${index + 1}`] : [])),
        ...(await this.integrations.agentsUsing(tx, projectId, name)).map((agent) => `the agent "${agent}"`),
      ];
      if (users.length > 0) {
        const more = users.length > USERS_NAMED ? ` and ${users.length - USERS_NAMED} more` : '';
        const named = users.slice(0, USERS_NAMED).join(', ');
        throw new Problem(409, `"${name}" is used by ${named}${more}. Send those alerts elsewhere first.`);
      }
      if (keepsAlertsOpen(integration.type)) return this.retire(tx, projectId, integration);
      await this.deliveries.abandon(tx, integration.id);
      await this.integrations.remove(tx, integration.id);
    });
  }

  /** Keeps its address and key until the closing notices of its incidents have been sent. */
  private async retire(tx: Transaction, projectId: number, integration: Integration): Promise<void> {
    await this.deliveries.leaveOnlyEnds(tx, integration.id);
    await this.closer.closeAtIntegration(tx, projectId, integration);
    await this.integrations.retire(tx, integration.id);
  }

  private checkAddress(target: Target): Promise<void> {
    const check =
      target.type === 'email' ? this.outbound.check(target.host, target.port) : this.outbound.checkUrl(target.url);
    return check.catch((refusal: OutboundRefused) => Promise.reject(new Problem(400, refusal.message)));
  }
}
