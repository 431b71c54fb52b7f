import { DEFAULT_PROJECT } from '@agentdrift/contracts';
import type { RunningPlatform } from '@agentdrift/runtime';
import { DataFolder } from '@agentdrift/runtime/local';
import { signInAddress } from '../client/access-links.js';
import { openLocalDatabase } from './local-database.js';
import { asVariables, type ServerOptions } from './server-options.js';
import { LOAD_SERVICE } from './services.js';
import { stopOnSignal } from './stop-on-signal.js';

export interface LocalServer {
  url: string;
  adminKey: string;
  /** What a person needs to know to start using it. */
  welcome: string;
  stop(): Promise<void>;
}

/** Local mode: every service in this process. */
export async function serve(options: ServerOptions, { demo = false } = {}): Promise<LocalServer> {
  // The command line looks for the admin key here, whichever of the two is running.
  const home = new DataFolder(options.dataDir);
  const folder = demo ? home.forDemo : home;
  const variables = asVariables(options);
  const adminKey = variables.AGENTDRIFT_ADMIN_KEY || home.secret('AGENTDRIFT_ADMIN_KEY');
  const secrets = {
    AGENTDRIFT_ADMIN_KEY: adminKey,
    AGENTDRIFT_ENCRYPTION_KEYS: variables.AGENTDRIFT_ENCRYPTION_KEYS || folder.secret('AGENTDRIFT_ENCRYPTION_KEYS'),
  };
  const opening = openLocalDatabase(folder, variables.DATABASE_URL);
  let platform: RunningPlatform | undefined;
  const stop = async (): Promise<void> => {
    await platform?.stop();
    await (await opening).release();
  };
  stopOnSignal(stop);
  // The services load while Postgres starts.
  const [database, { Config, startPlatform }, ...services] = await Promise.all([
    opening,
    import('@agentdrift/runtime'),
    ...Object.values(LOAD_SERVICE).map((load) => load()),
  ]);
  try {
    const keySaver = variables.AGENTDRIFT_ENCRYPTION_KEYS ? undefined : folder.saveKeys.bind(folder);
    const config = Config.local({ ...variables, ...secrets, DATABASE_URL: database.url }, keySaver);
    platform = await startPlatform(config, 'local', services);
    const signIn = await signInAddress({ endpoint: platform.url, apiKey: adminKey, project: DEFAULT_PROJECT }).catch(
      () => 'with a link from "agentdrift login-link"',
    );
    const welcome = [
      `Agent Drift is listening on ${platform.url}`,
      `  Sign in            ${signIn}`,
      `  API documentation  ${platform.url}/docs`,
      `  Data folder        ${folder.path}`,
      `  Admin key          ${variables.AGENTDRIFT_ADMIN_KEY ? 'from AGENTDRIFT_ADMIN_KEY' : `in ${home.secretPath('AGENTDRIFT_ADMIN_KEY')}`}`,
    ].join('\n');
    return { url: platform.url, adminKey, welcome, stop };
  } catch (error) {
    await database.release();
    throw error;
  }
}
