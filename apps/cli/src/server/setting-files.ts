import { readFileSync } from 'node:fs';
import { CliError } from '../cli-error.js';

/** Each of these can instead be read from a file: `DATABASE_URL_FILE` names the file that holds `DATABASE_URL`. */
export const SECRET_SETTINGS = [
  'DATABASE_URL',
  'REDIS_URL',
  'KAFKA_SASL_PASSWORD',
  'AGENTDRIFT_ADMIN_KEY',
  'AGENTDRIFT_ENCRYPTION_KEYS',
  'AGENTDRIFT_OIDC_CLIENT_SECRET',
];
export const DATABASE_AUTHORITY = 'DATABASE_TLS_CA_FILE';

function read(variables: NodeJS.ProcessEnv, name: string): string | undefined {
  try {
    return variables[name] ? readFileSync(variables[name], 'utf8').trim() : undefined;
  } catch (error) {
    throw new CliError(`${name}: ${(error as Error).message}`);
  }
}

/** Returns the variables with each `NAME_FILE` resolved to `NAME`. */
export function withSettingFiles(given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variables = { ...given };
  for (const name of SECRET_SETTINGS) variables[name] ||= read(given, `${name}_FILE`);
  // Appending is enough: `pg` uses the last value of a repeated parameter, and rereads the file for each connection.
  if (variables.DATABASE_URL && read(given, DATABASE_AUTHORITY) !== undefined) {
    const tls = new URLSearchParams({ sslmode: 'verify-full', sslrootcert: given[DATABASE_AUTHORITY]! });
    variables.DATABASE_URL += `${variables.DATABASE_URL.includes('?') ? '&' : '?'}${tls.toString()}`;
  }
  return variables;
}
