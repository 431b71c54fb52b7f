import { type Command, Option } from 'commander';
import type { DeliveryOptions, SilenceOptions } from '../client/alerts.js';
import type { RouteOptions, TargetOptions } from '../client/alerts-setup.js';
import type { ConnectionOptions } from '../client/api-client.js';
import { jsonCommand } from './connection.js';

const setup = (): Promise<typeof import('../client/alerts-setup.js')> => import('../client/alerts-setup.js');
const alerts = (): Promise<typeof import('../client/alerts.js')> => import('../client/alerts.js');

const withTarget = (command: Command): Command =>
  command
    .addOption(new Option('--url <url>', 'for all but email; optional for pagerduty').env('AGENTDRIFT_INTEGRATION_URL'))
    .addOption(
      new Option('--secret <secret>', 'the signing secret, routing key, bearer token or SMTP password').env(
        'AGENTDRIFT_INTEGRATION_SECRET',
      ),
    )
    .option('--host <host>', 'email: the SMTP server')
    .option('--port <port>', 'email: default 587')
    .option('--security <kind>', 'email: starttls, tls or none')
    .option('--username <name>', 'email')
    .option('--from <address>', 'email')
    .option('--to <addresses...>', 'email');

function declareIntegrations(integrations: Command): void {
  jsonCommand(integrations, 'list', 'list them').action(async (options: ConnectionOptions) =>
    (await setup()).listIntegrations(options),
  );
  withTarget(
    jsonCommand(integrations, 'add <name> <type>', 'add a webhook, slack, pagerduty, teams, alertmanager or email'),
  ).action(async (name: string, type: string, options: TargetOptions) =>
    (await setup()).addIntegration(name, type, options),
  );
  withTarget(jsonCommand(integrations, 'replace <name> <type>', 'give one a new address or secret')).action(
    async (name: string, type: string, options: TargetOptions) =>
      (await setup()).replaceIntegration(name, type, options),
  );
  jsonCommand(integrations, 'test <name>', 'send a test notice, and wait for the outcome').action(
    async (name: string, options: ConnectionOptions) => (await setup()).testIntegration(name, options),
  );
  jsonCommand(integrations, 'remove <name>', 'delete one that no route or agent names').action(
    async (name: string, options: ConnectionOptions) => (await setup()).removeIntegration(name, options),
  );
}

function declareRoutes(routes: Command): void {
  jsonCommand(routes, 'list', 'list them').action(async (options: ConnectionOptions) =>
    (await setup()).listRoutes(options),
  );
  jsonCommand(routes, 'add <integrations...>', 'send matching alerts to these integrations')
    .option('--agent <pattern>', 'such as "billing-*" (default: all)')
    .option('--environment <pattern>', 'default: all')
    .option('--min-severity <severity>', 'low (the default), medium or high')
    .action(async (names: string[], options: RouteOptions) => (await setup()).addRoute(names, options));
  jsonCommand(routes, 'remove <number>', 'remove a route, by its number in the list').action(
    async (number: string, options: ConnectionOptions) => (await setup()).removeRoute(number, options),
  );
}

function declareSilences(silences: Command): void {
  jsonCommand(silences, 'list', 'list those in force').action(async (options: ConnectionOptions) =>
    (await alerts()).listSilences(options),
  );
  jsonCommand(silences, 'add <agent>', 'silence an agent, or a pattern such as "billing-*"')
    .requiredOption('--until <end>', 'a time, or a length such as 30m, 2h or 7d')
    .option('--environment <pattern>', 'default: all')
    .option('--comment <text>', 'why')
    .action(async (agent: string, options: SilenceOptions) => (await alerts()).addSilence(agent, options));
  jsonCommand(silences, 'end <id>', 'end one now').action(async (id: string, options: ConnectionOptions) =>
    (await alerts()).endSilence(id, options),
  );
}

function declareDeliveries(deliveries: Command): void {
  jsonCommand(deliveries, 'list', 'list them, newest first')
    .option('--agent <name>', 'default: all')
    .option('--integration <name>', 'default: all')
    .option('--state <state>', 'pending, delivered, failed or skipped')
    .option('--limit <deliveries>', 'default: 50')
    .action(async (options: DeliveryOptions) => (await alerts()).listDeliveries(options));
  jsonCommand(deliveries, 'redeliver <id>', 'send a notice again').action(
    async (id: string, options: ConnectionOptions) => (await alerts()).redeliver(id, options),
  );
}

export function declareAlertCommands(program: Command): void {
  declareIntegrations(program.command('integrations').description('where alerts can be sent'));
  declareRoutes(program.command('routes').description('which alerts go to which integrations'));
  declareSilences(program.command('silences').description('hold back alerts for a time'));
  declareDeliveries(program.command('deliveries').description('the log of notices sent'));
}
