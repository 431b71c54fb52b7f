import { withSettingFiles } from './setting-files.js';

export interface ServerOptions {
  host?: string;
  port?: string;
  dataDir?: string;
  databaseUrl?: string;
}

/** The environment, with each option in place of the variable that it stands for. */
export function asVariables({ host, port, databaseUrl }: ServerOptions): NodeJS.ProcessEnv {
  const { env } = process;
  return withSettingFiles({
    ...env,
    AGENTDRIFT_HOST: host ?? env.AGENTDRIFT_HOST,
    AGENTDRIFT_PORT: port ?? env.AGENTDRIFT_PORT,
    DATABASE_URL: databaseUrl ?? env.DATABASE_URL,
  });
}
