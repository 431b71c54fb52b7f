import { z } from 'zod';
import { SetupError } from './setup-error.js';

const list = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));
const flag = z.stringbool({ error: 'expected true or false' });
const count = z.coerce.number({ error: 'expected a whole number' }).int().min(1);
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

const settingsSchema = databaseSchema.extend({
  AGENTDRIFT_HOST: z.string().default('127.0.0.1'),
  AGENTDRIFT_PORT: z.coerce.number({ error: 'expected a port number' }).int().min(0).max(65_535).default(8000),
  AGENTDRIFT_PUBLIC_URL: httpUrl.optional(),
  AGENTDRIFT_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error']).default('info'),
  AGENTDRIFT_ADMIN_KEY: secret(16),
  AGENTDRIFT_ENCRYPTION_KEYS: list.pipe(z.array(secret(32)).min(1)),
  AGENTDRIFT_EVALUATION_SECONDS: count.default(300),
  AGENTDRIFT_ALLOWED_HOSTS: list.default([]),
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
  ) {}

  static local(variables: EnvironmentVariables): Config {
    return new Config(readSettings(settingsSchema, variables), undefined);
  }

  static cluster(variables: EnvironmentVariables): Config {
    const settings = readSettings(settingsSchema.extend(clusterSchema.shape), variables);
    return new Config(settings, settings);
  }

  /** Where people reach the API and the dashboard, for links. */
  get publicUrl(): string {
    return this.settings.AGENTDRIFT_PUBLIC_URL ?? `http://localhost:${this.settings.AGENTDRIFT_PORT}`;
  }
}
