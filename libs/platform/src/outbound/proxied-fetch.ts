import { EnvHttpProxyAgent } from 'undici';

let dispatcher: EnvHttpProxyAgent | undefined;

/** For addresses that the operator set, which need no guard: https goes through `HTTPS_PROXY`, unless `NO_PROXY` says not. */
export function proxiedFetch(url: string, init: object = {}): Promise<Response> {
  if (!url.startsWith('https:')) return fetch(url, init);
  return fetch(url, { ...init, dispatcher: (dispatcher ??= new EnvHttpProxyAgent()) as unknown } as RequestInit);
}
