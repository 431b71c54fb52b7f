import {
  Config,
  type DataFolder,
  type EnvironmentVariables,
  PrivatePostgres,
  proxiedFetch,
} from '@agentdrift/platform';
import { examineDataFolder, examinePostgresPrograms } from './data-folder.js';
import { type Diagnosis, examine, type Note, ok } from './diagnosis.js';
import { examineKafka } from './kafka.js';
import { examinePostgres } from './postgres.js';
import { examineRedis } from './redis.js';

export type { Diagnosis };

/** Stands in for what a first start would generate, so that the other settings can be checked before one. */
const NOT_YET = { secret: 'not-generated-yet'.padEnd(32, '.'), url: 'postgres://' };

function examineUrl(subject: string, url: string, fix: string): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => {
    const response = await proxiedFetch(url);
    if (!response.ok) throw new Error(`${url} answered ${response.status}`);
    return [ok(`${url} answers`)];
  };
  return examine(subject, check, () => fix);
}

function clusterChecks({ settings, cluster }: Config): Promise<Diagnosis[]>[] {
  const ingestFix = 'Start the ingest service, or correct AGENTDRIFT_INGEST_URL.';
  return [
    examinePostgres(settings.DATABASE_URL, settings.AGENTDRIFT_ENCRYPTION_KEYS),
    examineKafka(cluster!),
    examineRedis(cluster!.REDIS_URL),
    examineUrl('Ingest', `${cluster!.AGENTDRIFT_INGEST_URL}/health`, ingestFix),
  ];
}

function localChecks({ settings }: Config, folder: DataFolder): Promise<Diagnosis[]>[] {
  return [
    examineDataFolder(folder),
    settings.DATABASE_URL === NOT_YET.url
      ? examinePostgresPrograms(folder)
      : examinePostgres(settings.DATABASE_URL, settings.AGENTDRIFT_ENCRYPTION_KEYS),
  ];
}

function signInChecks({ settings: { AGENTDRIFT_OIDC_ISSUER: issuer } }: Config): Promise<Diagnosis[]>[] {
  if (!issuer) return [];
  const fix = 'Check AGENTDRIFT_OIDC_ISSUER, and whether it needs HTTPS_PROXY or NODE_EXTRA_CA_CERTS.';
  return [examineUrl('Sign-in', `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, fix)];
}

function localConfig(variables: EnvironmentVariables, folder: DataFolder): Config {
  const secret = (name: Parameters<DataFolder['readSecret']>[0]): string =>
    variables[name] || (folder.readSecret(name) ?? NOT_YET.secret);
  return Config.local({
    ...variables,
    AGENTDRIFT_ADMIN_KEY: secret('AGENTDRIFT_ADMIN_KEY'),
    AGENTDRIFT_ENCRYPTION_KEYS: secret('AGENTDRIFT_ENCRYPTION_KEYS'),
    DATABASE_URL: variables.DATABASE_URL || (new PrivatePostgres(folder.postgresPath).runningAt() ?? NOT_YET.url),
  });
}

/** Checks the settings and every connection, of a cluster if Kafka or Redis is named and else of local mode. */
export async function diagnose(variables: EnvironmentVariables, folder: DataFolder): Promise<Diagnosis[]> {
  const checks: Promise<Diagnosis[]>[] = [];
  const readConfig = async (): Promise<Note[]> => {
    const inCluster = variables.KAFKA_BROKERS || variables.REDIS_URL;
    const config = inCluster ? Config.cluster(variables) : localConfig(variables, folder);
    checks.push(...(inCluster ? clusterChecks(config) : localChecks(config, folder)), ...signInChecks(config));
    return [ok(`valid for ${inCluster ? 'a cluster' : 'local mode'}`)];
  };
  const settings = await examine(
    'Settings',
    readConfig,
    () => 'Correct these variables; docs/configuration.md lists them.',
  );
  return [...settings, ...(await Promise.all(checks)).flat()];
}
