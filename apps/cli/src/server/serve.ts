import { DEFAULT_PROJECT } from '@agentdrift/contracts';
import { DataFolder } from '@agentdrift/platform/local';
import { signInAddress } from '../client/access-links.js';
import { openLocalDatabase } from './local-database.js';
import { asVariables, type ServerOptions } from './server-options.js';
import { ServicesThread } from './services-thread.js';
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
  const services = new ServicesThread();
  const opening = openLocalDatabase(folder, variables.DATABASE_URL);
  const stop = async (): Promise<void> => {
    await services.stop();
    await (await opening).release();
  };
  stopOnSignal(stop);
  const database = await opening;
  try {
    const url = await services.start({
      variables: { ...variables, ...secrets, DATABASE_URL: database.url },
      keyFolder: variables.AGENTDRIFT_ENCRYPTION_KEYS ? undefined : folder.path,
    });
    const signIn = await signInAddress({ endpoint: url, apiKey: adminKey, project: DEFAULT_PROJECT }).catch(
      () => 'with a link from "agentdrift login-link"',
    );
    const welcome = [
      `Agent Drift is listening on ${url}`,
      `  Sign in            ${signIn}`,
      `  API documentation  ${url}/docs`,
      `  Data folder        ${folder.path}`,
      `  Admin key          ${variables.AGENTDRIFT_ADMIN_KEY ? 'from AGENTDRIFT_ADMIN_KEY' : `in ${home.secretPath('AGENTDRIFT_ADMIN_KEY')}`}`,
    ].join('\n');
    return { url, adminKey, welcome, stop };
  } catch (error) {
    await database.release();
    throw error;
  }
}
