import {
  type AlertRoutes,
  type CreatedIntegration,
  type Delivery,
  INTEGRATION_TYPES,
  type IntegrationList,
  type IntegrationType,
  type IntegrationView,
} from '@agentdrift/contracts';
import { CliError } from '../cli-error.js';
import { renderTable } from '../render/table.js';
import { printable } from '../render/terminal.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

type TargetFields = 'url' | 'secret' | 'host' | 'port' | 'security' | 'username' | 'from';
export type TargetOptions = ConnectionOptions & Partial<Record<TargetFields, string>> & { to?: string[] };
export type RouteOptions = ConnectionOptions & { agent?: string; environment?: string; minSeverity?: string };

/** The API's name for what `--secret` holds. Slack's and Teams' only secret is the URL. */
const SECRET_FIELDS: Partial<Record<IntegrationType, string>> = {
  webhook: 'secret',
  pagerduty: 'routing_key',
  alertmanager: 'token',
  email: 'password',
};

const integrationPath = (name: string): string => `/integrations/${encodeURIComponent(name)}`;

function targetOf(given: string, { url, secret, host, port, security, username, from, to }: TargetOptions): object {
  const type = INTEGRATION_TYPES.find((candidate) => candidate === given.toLowerCase());
  if (!type) throw new CliError(`The type must be one of: ${INTEGRATION_TYPES.join(', ')}.`);
  const recipients = to?.flatMap((text) => text.split(/[\s,]+/)).filter(Boolean);
  const mail = { host, port: port && Number(port), security, username, from, to: recipients };
  return { type, url, [SECRET_FIELDS[type] ?? 'secret']: secret, ...mail };
}

export async function listIntegrations(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<IntegrationList>('/integrations'), options, ({ integrations }) =>
    integrations.length === 0
      ? 'There are no integrations, so alerts reach nobody. Add one with "agentdrift integrations add".'
      : renderTable(
          ['Name', 'Type', 'State', 'Destination'].map((title) => ({ title })),
          integrations.map(({ name, type, disabled, destination }) => [
            name,
            type,
            disabled ? 'disabled' : 'on',
            destination,
          ]),
        ),
  );
}

export async function addIntegration(name: string, type: string, options: TargetOptions): Promise<void> {
  const body = { name, ...targetOf(type, options) };
  print(
    await new ApiClient(options).request<CreatedIntegration>('POST', '/integrations', body),
    options,
    ({ secret }) =>
      [
        `Added ${name}. Until a route names it, it gets every alert that is not sent elsewhere.`,
        ...(secret ? [`Its signing secret, shown only this once: ${secret}`] : []),
      ].join('\n'),
  );
}

export async function replaceIntegration(name: string, type: string, options: TargetOptions): Promise<void> {
  const saved = await new ApiClient(options).request<IntegrationView>(
    'PUT',
    integrationPath(name),
    targetOf(type, options),
  );
  print(saved, options, () => `Saved ${name}.`);
}

export async function testIntegration(name: string, options: ConnectionOptions): Promise<void> {
  const delivery = await new ApiClient(options).request<Delivery>('POST', `${integrationPath(name)}/test`);
  print(delivery, options, ({ state, detail }) => {
    if (state === 'pending') return 'Not sent yet: the target has asked for a pause, or no alerter is running.';
    return state === 'delivered' ? `${name} took the test notice.` : printable(`Not delivered. ${detail}`);
  });
  if (delivery.state !== 'delivered') process.exitCode = 1;
}

export async function removeIntegration(name: string, options: ConnectionOptions): Promise<void> {
  await new ApiClient(options).request('DELETE', integrationPath(name));
  print({ removed: name }, options, () => `Removed ${name}.`);
}

function renderRoutes({ routes }: AlertRoutes): string {
  if (routes.length === 0) return 'There are no routes: every integration gets the alerts of agents that name none.';
  const table = renderTable(
    ['Number', 'Agent', 'Environment', 'From severity', 'Integrations'].map((title) => ({ title })),
    routes.map((route, at) => [
      String(at + 1),
      route.agent,
      route.environment,
      route.min_severity,
      route.integrations.join(', '),
    ]),
  );
  return `${table}\n\nWhat none of these matches goes to the integrations that none of them names, if there are any.`;
}

export async function listRoutes(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<AlertRoutes>('/alert-routes'), options, renderRoutes);
}

async function changeRoutes(options: ConnectionOptions, change: (routes: object[]) => object[]): Promise<void> {
  const api = new ApiClient(options);
  const { routes } = await api.get<AlertRoutes>('/alert-routes');
  print(await api.request<AlertRoutes>('PUT', '/alert-routes', { routes: change(routes) }), options, renderRoutes);
}

export function addRoute(integrations: string[], options: RouteOptions): Promise<void> {
  const { agent, environment, minSeverity } = options;
  return changeRoutes(options, (routes) => [
    ...routes,
    { agent, environment, min_severity: minSeverity, integrations },
  ]);
}

export const removeRoute = (number: string, options: ConnectionOptions): Promise<void> =>
  changeRoutes(options, (routes) => {
    if (!routes[Number(number) - 1]) throw new CliError(`There is no route ${number}. See "agentdrift routes".`);
    return routes.toSpliced(Number(number) - 1, 1);
  });
