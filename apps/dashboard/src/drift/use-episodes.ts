import type { EpisodeList } from '@agentdrift/contracts';
import type { UseQueryResult } from '@tanstack/react-query';
import { useAgent } from '../agent/agent.js';
import { api, SLOWLY_LIVE } from '../api/client.js';

export function useEpisodes(): UseQueryResult<EpisodeList, unknown> {
  const { path, environment } = useAgent();
  return api.useQuery(
    'get',
    '/api/v1/agents/{name}/episodes',
    { params: { path, query: { environment } } },
    SLOWLY_LIVE,
  );
}
