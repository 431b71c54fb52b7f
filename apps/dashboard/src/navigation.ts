import { DEFAULT_PROJECT } from '@agentdrift/contracts';
import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';
import { project } from './api/client.js';

/** An empty or missing value is left out. */
export type Parameters = Record<string, string | readonly string[] | null | undefined>;

function withParameters(query: URLSearchParams, parameters: Parameters): string {
  for (const [name, values] of Object.entries(parameters)) {
    query.delete(name);
    for (const value of [values ?? []].flat()) if (value) query.append(name, value);
  }
  return query.size > 0 ? `?${query.toString()}` : '';
}

/** The address of a view in this project. A segment may hold anything, slashes too. */
export function href(segments: readonly string[], parameters: Parameters = {}): string {
  const all = { project: project === DEFAULT_PROJECT ? null : project, ...parameters };
  return `/${segments.map(encodeURIComponent).join('/')}${withParameters(new URLSearchParams(), all)}`;
}

export const useSegments = (): string[] => usePathname().split('/').filter(Boolean).map(decodeURIComponent);

/** A view's state lives in its address, so that it can be shared. */
export function useParameters(): [URLSearchParams, (change: Parameters) => void] {
  const change = (parameters: Parameters): void =>
    navigate(location.pathname + withParameters(new URLSearchParams(location.search), parameters), { replace: true });
  return [new URLSearchParams(useSearch()), change];
}
