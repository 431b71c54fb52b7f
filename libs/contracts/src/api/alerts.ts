import { z } from 'zod';
import { endsIncident, type Notice, noticeSchema } from '../alerts.js';
import { SEVERITIES } from '../finding.js';
import { countParameter, nameSchema, timeParameter } from './parameters.js';

export const INTEGRATION_TYPES = ['webhook', 'slack', 'pagerduty', 'teams', 'alertmanager', 'email'] as const;
export type IntegrationType = (typeof INTEGRATION_TYPES)[number];

/** These integrations keep an alert open until they are sent a notice that resolves it. */
export const keepsAlertsOpen = (type: IntegrationType): boolean => type === 'pagerduty' || type === 'alertmanager';

/** By default PagerDuty wakes someone for any event, so it is sent only pages, their resolutions and tests. */
export function reasonToSkip(type: IntegrationType, notice: Notice): string | undefined {
  const concernsPage = notice.page || notice.type === 'test' || (endsIncident(notice) && notice.incident?.paged);
  if (type !== 'pagerduty' || concernsPage) return undefined;
  return `PagerDuty gets only what pages, and this does not${notice.quiet_reason ? ` (${notice.quiet_reason})` : ''}.`;
}

export const ALERT_LIMITS = { integrations: 200, routes: 200, silences: 1000, silenceDays: 90 } as const;

const integrationNameSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,99}$/u,
    'expected up to 100 letters, digits, spaces, dots, hyphens or underscores',
  );

const url = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }).max(4096);
const mailbox = z.email({ pattern: z.regexes.html5Email, error: 'expected an email address' }).max(254);
const signingSecret = z
  .string()
  .trim()
  .regex(
    /^whsec_(?=.{32,88}$)([A-Za-z0-9+/]{4})+([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
    'expected whsec_ and 24 to 64 bytes in base64',
  );

const webhook = z.strictObject({
  type: z.literal('webhook'),
  url,
  secret: signingSecret.optional().describe('Left out, a new integration is given one, and an old one keeps its own'),
});
const slack = z.strictObject({ type: z.literal('slack'), url });
const teams = z.strictObject({ type: z.literal('teams'), url });
const pagerDuty = z.strictObject({
  type: z.literal('pagerduty'),
  routing_key: z.string().trim().length(32, 'expected the 32 characters of an Events API v2 integration key'),
  url: url.default('https://events.pagerduty.com/v2/enqueue'),
});
const alertmanager = z.strictObject({
  type: z.literal('alertmanager'),
  url: url.describe('Such as http://alertmanager:9093. A user and password in it are sent as Basic auth'),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]{1,4096}$/, 'expected printable ASCII with no spaces')
    .optional()
    .describe('A bearer token'),
});
const email = z.strictObject({
  type: z.literal('email'),
  host: z.string().regex(/^[\w.:-]{1,253}$/, 'expected a host name or an address'),
  port: z.number().int().min(1).max(65_535).default(587),
  security: z.enum(['starttls', 'tls', 'none']).optional().describe('Default: `tls` on port 465, else `starttls`'),
  username: z.string().max(1000).optional(),
  password: z.string().max(1000).optional(),
  from: mailbox,
  to: z.array(mailbox).min(1).max(50),
});

/** An integration's destination and credentials. They are stored encrypted, and the API never returns them. */
export const targetSchema = z.discriminatedUnion('type', [webhook, slack, teams, pagerDuty, alertmanager, email]);
export type Target = z.infer<typeof targetSchema>;

const named = { name: integrationNameSchema };
export const newIntegrationSchema = z.discriminatedUnion('type', [
  webhook.extend(named),
  slack.extend(named),
  teams.extend(named),
  pagerDuty.extend(named),
  alertmanager.extend(named),
  email.extend(named),
]);
export type NewIntegration = z.infer<typeof newIntegrationSchema>;

export const integrationSchema = z
  .object({
    name: z.string(),
    type: z.enum(INTEGRATION_TYPES),
    destination: z.string().describe("The URL's host, or the recipients"),
    disabled: z.boolean().describe('Its webhook answered 410. Saving it again enables it'),
    created_at: z.iso.datetime(),
  })
  .meta({ id: 'Integration' });
export type IntegrationView = z.infer<typeof integrationSchema>;
export const integrationListSchema = z.object({ integrations: z.array(integrationSchema) });
export type IntegrationList = z.infer<typeof integrationListSchema>;

export const createdIntegrationSchema = integrationSchema.extend({
  secret: z.string().optional().describe('The signing secret that was made for a webhook. Shown only this once'),
});
export type CreatedIntegration = z.infer<typeof createdIntegrationSchema>;

const pattern = nameSchema.min(1).max(256).describe('A name, in which `*` stands for any text');

export const alertRouteSchema = z
  .strictObject({
    agent: pattern.default('*'),
    environment: pattern.default('*'),
    min_severity: z.enum(SEVERITIES).default('low'),
    integrations: z.array(integrationNameSchema).min(1).max(20),
  })
  .meta({ id: 'AlertRoute' });
export type AlertRoute = z.infer<typeof alertRouteSchema>;

export const alertRoutesSchema = z.strictObject({
  routes: z
    .array(alertRouteSchema)
    .max(ALERT_LIMITS.routes)
    .describe('Every route that matches applies. What none matches goes to the integrations that no route names'),
});
export type AlertRoutes = z.infer<typeof alertRoutesSchema>;

export const newSilenceSchema = z.strictObject({
  agent: pattern,
  environment: pattern.default('*'),
  ends_at: timeParameter,
  comment: nameSchema.max(1000).default(''),
});
export type NewSilence = z.infer<typeof newSilenceSchema>;

export const silenceSchema = z
  .object({
    id: z.uuid(),
    agent: z.string(),
    environment: z.string(),
    comment: z.string(),
    created_by: z.string(),
    created_at: z.iso.datetime(),
    ends_at: z.iso.datetime(),
  })
  .meta({ id: 'Silence' });
export type Silence = z.infer<typeof silenceSchema>;
export const silenceListSchema = z.object({ silences: z.array(silenceSchema).describe('Those in force') });
export type SilenceList = z.infer<typeof silenceListSchema>;

export const DELIVERY_STATES = ['pending', 'delivered', 'failed', 'skipped'] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];

export const deliverySchema = z
  .object({
    id: z.uuid(),
    integration: z.string().nullable().describe('Null when the notice had nowhere to go'),
    state: z.enum(DELIVERY_STATES),
    detail: z.string().nullable().describe('Why it was skipped, or how the last attempt failed'),
    attempts: z.number(),
    created_at: z.iso.datetime(),
    delivered_at: z.iso.datetime().nullable(),
    next_attempt_at: z.iso.datetime().nullable(),
    notice: noticeSchema,
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof deliverySchema>;

export const deliveriesQuerySchema = z.object({
  agent: nameSchema.optional(),
  integration: nameSchema.optional(),
  state: z.enum(DELIVERY_STATES).optional(),
  limit: countParameter(1, 500).default(50),
  offset: countParameter(0, 100_000).default(0),
});
export type DeliveriesQuery = z.infer<typeof deliveriesQuerySchema>;

export const deliveryListSchema = z.object({ deliveries: z.array(deliverySchema).describe('Newest first') });
export type DeliveryList = z.infer<typeof deliveryListSchema>;
