import { readFileSync } from 'node:fs';
import { CliError } from '../cli-error.js';

/** Each can be given in a file instead, named by the same variable with `_FILE` added. */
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

/** The variables, with the settings that they name files for filled in. */
export function withSettingFiles(given: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const variables = { ...given };
  for (const name of SECRET_SETTINGS) variables[name] ||= read(given, `${name}_FILE`);
  // The driver reads the file again for each connection, and takes the last of a repeated parameter.
  if (variables.DATABASE_URL && read(given, DATABASE_AUTHORITY) !== undefined) {
    const tls = new URLSearchParams({ sslmode: 'verify-full', sslrootcert: given[DATABASE_AUTHORITY]! });
    variables.DATABASE_URL += `${variables.DATABASE_URL.includes('?') ? '&' : '?'}${tls.toString()}`;
  }
  return variables;
}
