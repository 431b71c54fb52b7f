import type { SignInLink, SignInMethods } from '@agentdrift/contracts';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

const newLink = (client: ApiClient, email?: string): Promise<SignInLink> =>
  client.request('POST', '/auth/links', { email });

export async function printLoginLink(email: string | undefined, options: ConnectionOptions): Promise<void> {
  print(await newLink(new ApiClient(options), email), options, ({ url }) => url);
}

/**
 * The address at which the person who started the server signs in: the OIDC provider if there is one, else a one-time
 * link.
 */
export async function signInAddress(connection: ConnectionOptions): Promise<string> {
  const client = new ApiClient(connection);
  const { oidc } = await client.get<SignInMethods>('/auth/methods');
  return oidc?.url ?? `${(await newLink(client)).url}  (works once; "agentdrift login-link" makes another)`;
}
