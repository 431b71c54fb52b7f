import { DEFAULT_PROJECT, PROJECT_HEADER, type ProblemDocument, SECOND_MS } from '@agentdrift/contracts';
import { MutationCache, QueryClient } from '@tanstack/react-query';
import createFetchClient from 'openapi-fetch';
import createQueryHooks from 'openapi-react-query';
import type { paths } from './schema.js';

/** Fixed for the life of the page. Another project is another page load, so no cached answer can cross over. */
export const project = new URLSearchParams(location.search).get('project') || DEFAULT_PROJECT;

export const ME = '/api/v1/me';
export const LIVE = { refetchInterval: 5 * SECOND_MS };
/** For answers that cost the server more. */
export const SLOWLY_LIVE = { refetchInterval: 20 * SECOND_MS };

class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<ProblemDocument>,
  ) {
    super(problem.detail ?? `The server answered ${status}.`);
  }
}

export const failedWith = (error: unknown, status: number): error is ApiError =>
  error instanceof ApiError && error.status === status;

export const queries: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: 2 * SECOND_MS,
      networkMode: 'always',
      retry: (failures, error) => failures < 1 && !(error instanceof ApiError && error.status < 500),
    },
    mutations: { networkMode: 'always' },
  },
  mutationCache: new MutationCache({ onSuccess: () => queries.invalidateQueries() }),
});

/** Throws an {@link ApiError} for any answer but success. */
export const client = createFetchClient<paths>({ headers: { [PROJECT_HEADER]: encodeURIComponent(project) } });

client.use({
  async onResponse({ response, schemaPath }) {
    if (response.ok) return;
    if (response.status === 401 && schemaPath !== ME) void queries.invalidateQueries({ queryKey: ['get', ME] });
    throw new ApiError(response.status, (await response.json().catch(() => ({}))) as Partial<ProblemDocument>);
  },
  onError: ({ error }) => (error instanceof TypeError ? new Error('The server cannot be reached.') : undefined),
});

export const api = createQueryHooks(client);
