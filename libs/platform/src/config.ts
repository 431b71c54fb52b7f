import { emailSchema } from '@agentdrift/contracts';
import { z } from 'zod';
import { SetupError } from './setup-error.js';

const list = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const flag = z.stringbool({ error: 'expected true or false' });
const count = z.coerce.number({ error: 'expected a whole number' }).int().min(1);
const port = z.coerce.number({ error: 'expected a port number' }).int().min(0).max(65_535);
const url = (protocol: RegExp, example: string): z.ZodURL =>
  z.url({ protocol, error: `expected a URL such as ${example}` });
const httpUrl = url(/^https?$/, 'https://drift.example.com').transform((text) => text.replace(/\/+$/, ''));
const secret = (least: number): z.ZodString =>
  z.string().min(least, `needs at least ${least} characters; make one with: openssl rand -base64 32`);

export const databaseSchema = z.object({
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, 'expected a URL such as postgres://user:password@host/database'),
});

const accessSchema = z
  .object({
    AGENTDRIFT_OIDC_ISSUER: url(/^https?$/, 'https://login.example.com')
      .regex(
        /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/,
        'needs https, unless it is on this machine',
      )
      .optional(),
    AGENTDRIFT_OIDC_CLIENT_ID: z.string().optional(),
    AGENTDRIFT_OIDC_CLIENT_SECRET: z.string().optional(),
    AGENTDRIFT_OIDC_NAME: z.string().default('single sign-on'),
    AGENTDRIFT_OIDC_SCOPES: list.optional(),
    AGENTDRIFT_OIDC_GROUPS_CLAIM: z.string().default('groups'),
    // A group's name can hold spaces.
    AGENTDRIFT_OIDC_ADMIN_GROUPS: z
      .string()
      .transform((text) => text.split(/\s*[,\n]\s*/).filter(Boolean))
      .default([]),
    AGENTDRIFT_OIDC_TRUST_EMAIL: flag.default(false),
    AGENTDRIFT_OIDC_RECHECK_SECONDS: count.default(300),
    AGENTDRIFT_ADMIN_EMAILS: list.pipe(z.array(emailSchema)).default([]),
    AGENTDRIFT_SIGN_IN_HOURS: count.max(8760).default(12),
    AGENTDRIFT_AUDIT_DAYS: count.max(36_500).default(400),
    AGENTDRIFT_AUDIT_ENTRIES: count.default(1_000_000),
    AGENTDRIFT_TRACES_PER_SECOND: count.optional(),
  })
  .refine((given) => !given.AGENTDRIFT_OIDC_ISSUER || given.AGENTDRIFT_OIDC_CLIENT_ID, {
    path: ['AGENTDRIFT_OIDC_CLIENT_ID'],
  });

const settingsSchema = accessSchema.extend({
  ...databaseSchema.shape,
  AGENTDRIFT_HOST: z.string().default('127.0.0.1'),
  AGENTDRIFT_PORT: port.default(8000),
  AGENTDRIFT_METRICS_HOST: z.string().default('127.0.0.1'),
  AGENTDRIFT_METRICS_PORT: port.optional(),
  AGENTDRIFT_INGEST_TIMEOUT_SECONDS: count.max(600).default(8),
  AGENTDRIFT_PUBLIC_URL: httpUrl.optional(),
  AGENTDRIFT_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  AGENTDRIFT_ADMIN_KEY: secret(16),
  AGENTDRIFT_ENCRYPTION_KEYS: list.pipe(z.array(secret(32)).min(1)),
  AGENTDRIFT_EVALUATION_SECONDS: count.default(300),
  AGENTDRIFT_MAX_LAG_SECONDS: count.default(300),
  AGENTDRIFT_SWEEP_SECONDS: count.default(3600),
  AGENTDRIFT_ALLOWED_HOSTS: list.default([]),
  AGENTDRIFT_REALERT_MINUTES: z.coerce.number({ error: 'expected a number' }).positive().max(100_000).default(60),
  AGENTDRIFT_MAX_ALERTS: z.coerce.number({ error: 'expected a whole number' }).int().min(0).default(5),
  AGENTDRIFT_GROUP_GRACE_SECONDS: count.max(86_400).default(300),
  AGENTDRIFT_QUIET_ENVIRONMENTS: list.prefault(
    'staging staging-* *-staging stage stg preprod dev development test testing qa uat preview sandbox local ci',
  ),
  AGENTDRIFT_OTLP_TIMEOUT_SECONDS: count.max(43_200).default(120),
});

export const kafkaSchema = z.object({
  KAFKA_BROKERS: list.pipe(z.array(z.string().regex(/^[^/]+:\d+$/, 'expected host:port pairs')).min(1)),
  KAFKA_TLS: flag.default(false),
  KAFKA_TLS_CA_FILE: z.string().optional(),
  KAFKA_TLS_CERT_FILE: z.string().optional(),
  KAFKA_TLS_KEY_FILE: z.string().optional(),
  KAFKA_SASL_MECHANISM: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512']))
    .optional(),
  KAFKA_SASL_USERNAME: z.string().default(''),
  KAFKA_SASL_PASSWORD: z.string().default(''),
  AGENTDRIFT_TOPIC_PREFIX: z
    .string()
    .regex(/^[\w.-]*$/, 'may hold letters, digits, dots, hyphens and underscores')
    .default(''),
  AGENTDRIFT_TOPIC_PARTITIONS: count.default(6),
  AGENTDRIFT_TOPIC_REPLICATION: count.optional(),
  AGENTDRIFT_TOPIC_RETENTION_HOURS: count.default(168),
});

const clusterSchema = kafkaSchema.extend({
  REDIS_URL: url(/^rediss?$/, 'redis://host:6379'),
  AGENTDRIFT_INGEST_URL: httpUrl.default('http://ingest:8000'),
});

export const SETTING_NAMES = Object.keys({ ...settingsSchema.shape, ...clusterSchema.shape });

export type Settings = z.infer<typeof settingsSchema>;
export type KafkaSettings = z.infer<typeof kafkaSchema>;
export type ClusterSettings = z.infer<typeof clusterSchema>;
export type EnvironmentVariables = Record<string, string | undefined>;

/** Reads the variables that a schema names. A blank one counts as unset; an error names each bad setting, never its value. */
export function readSettings<Schema extends z.ZodObject>(
  schema: Schema,
  variables: EnvironmentVariables,
): z.infer<Schema> {
  const given = Object.fromEntries(
    Object.entries(variables).map(([name, value]) => [name, value?.trim() || undefined]),
  );
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path: [name], message }) =>
    given[String(name)] === undefined ? `${String(name)} is required` : `${String(name)}: ${message}`,
  );
  throw new SetupError(`Invalid configuration:\n  ${problems.join('\n  ')}`);
}

export class Config {
  private constructor(
    readonly settings: Settings,
    /** Undefined in local mode. */
    readonly cluster: ClusterSettings | undefined,
    /** Replaces the encryption keys on disk. Undefined when they come from the environment. */
    readonly saveKeys?: (secrets: readonly string[]) => void,
  ) {}

  static local(variables: EnvironmentVariables, saveKeys?: Config['saveKeys']): Config {
    return new Config(readSettings(settingsSchema, variables), undefined, saveKeys);
  }

  static cluster(variables: EnvironmentVariables): Config {
    const settings = readSettings(settingsSchema.extend(clusterSchema.shape), variables);
    return new Config(settings, settings);
  }

  /** How long a request waits for a server that hangs. */
  get patienceMs(): number {
    return this.settings.AGENTDRIFT_INGEST_TIMEOUT_SECONDS * 1000;
  }

  /** Where people reach the API and the dashboard, for links. */
  get publicUrl(): string {
    return this.settings.AGENTDRIFT_PUBLIC_URL ?? `http://localhost:${this.settings.AGENTDRIFT_PORT}`;
  }
}
