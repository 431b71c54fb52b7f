import { isoTime, type Series } from '@agentdrift/contracts';
import { keepPreviousData } from '@tanstack/react-query';
import { useAgent } from '../agent/agent.js';
import { api, SLOWLY_LIVE } from '../api/client.js';
import { useEpisodes } from '../drift/use-episodes.js';
import { isSegment } from '../runs/filter.js';
import type { Marks, Range } from './overlays.js';

const LONGEST_LABEL = 28;

const rangeOf = ({ from, to }: { from: string; to: string }): Range => ({
  from: Date.parse(from),
  to: Date.parse(to),
});

export const windowOf = ({ from, to }: Range): { from: string; to: string } => ({
  from: isoTime(from),
  to: isoTime(to),
});

interface History {
  data: { series: Series; marks: Marks } | undefined;
  error: unknown;
  refetch(): unknown;
}

/** The open agent's signals over a range, with the episodes and new versions in it. */
export function useHistory(range: Range): History {
  const { path, environment, versions, active } = useAgent();
  const options = { ...SLOWLY_LIVE, placeholderData: keepPreviousData };
  const {
    data: series,
    error,
    refetch,
  } = api.useQuery(
    'get',
    '/api/v1/agents/{name}/series',
    { params: { path, query: { environment, ...windowOf(range) } } },
    options,
  );
  const episodes = useEpisodes().data?.episodes ?? [];
  if (!series) return { data: undefined, error, refetch };
  const { from, to } = rangeOf(series.window);
  const marks: Marks = {
    pinned: series.pin ? rangeOf(series.pin) : undefined,
    episodes: episodes.map(({ onset, resolution }) => ({
      from: Date.parse(onset.at),
      to: resolution ? Date.parse(resolution.at) : to,
    })),
    versions: versions
      .filter(({ field }) => !isSegment(field))
      .map(({ field, value, first_seen }) => ({
        at: Date.parse(first_seen),
        label: `${field} ${value}`.slice(0, LONGEST_LABEL),
      }))
      .filter(({ at }) => at > Math.max(from, active?.from ?? from) && at < to),
  };
  return { data: { series, marks }, error, refetch };
}
