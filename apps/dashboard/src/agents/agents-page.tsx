import './agents.css';
import { type AgentList, type DriftStatus, SPARKLINE_HOURS } from '@agentdrift/contracts';
import { keepPreviousData, useQueries } from '@tanstack/react-query';
import { useWindowVirtualizer } from '@tanstack/react-virtual';
import { Search } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { api, LIVE } from '../api/client.js';
import { shown } from '../format.js';
import { useParameters } from '../navigation.js';
import { Segmented, useTitle } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { useNarrow } from '../ui/use-narrow.js';
import { AgentRow } from './agent-row.js';
import { FirstTrace } from './first-trace.js';

const PAGE = 50;
const FILTERS: [DriftStatus, string][] = [
  ['drift', 'Drift'],
  ['warn', 'Warning'],
  ['stable', 'Stable'],
  ['unknown', 'Collecting'],
];

interface Filter {
  search?: string;
  status?: DriftStatus;
}

const pageOf = (filter: Filter, page: number): { params: { query: Filter & { limit: number; offset: number } } } => ({
  params: { query: { ...filter, limit: PAGE, offset: page * PAGE } },
});

/** Draws the rows in sight, and keeps only their pages fresh. */
function Rows({ filter, first }: { filter: Filter; first: AgentList }): ReactNode {
  const [list, setList] = useState<HTMLElement | null>(null);
  const scrollMargin = list?.offsetTop ?? 0;
  const height = useNarrow() ? 100 : 60;
  const rows = useWindowVirtualizer({
    count: first.total,
    estimateSize: () => height,
    // A new function makes it measure again when the layout changes.
    getItemKey: useCallback((index: number) => index, [height]),
    overscan: 8,
    scrollMargin,
  });
  const visible = rows.getVirtualItems();
  const later = [...new Set(visible.map(({ index }) => Math.floor(index / PAGE)))].filter((page) => page > 0);
  const loaded = useQueries({
    queries: later.map((page) => api.queryOptions('get', '/api/v1/agents', pageOf(filter, page), LIVE)),
  });
  return (
    <ul className="agent-rows" aria-label="Agents" ref={setList} style={{ height: rows.getTotalSize() }}>
      {visible.map(({ index, start, size }) => {
        const page = index < PAGE ? first : loaded[later.indexOf(Math.floor(index / PAGE))]?.data;
        const agent = page?.agents[index % PAGE];
        return (
          <li
            key={index}
            aria-posinset={index + 1}
            aria-setsize={first.total}
            style={{ height: size, translate: `0 ${start - scrollMargin}px` }}
          >
            {agent ? <AgentRow agent={agent} /> : <div className="agent-row muted">Loading…</div>}
          </li>
        );
      })}
    </ul>
  );
}

export function AgentsPage(): ReactNode {
  useTitle('Agents');
  const [parameters, change] = useParameters();
  const status = FILTERS.find(([name]) => name === parameters.get('status'))?.[0];
  const filter = { search: parameters.get('search')?.trim() || undefined, status };
  const agents = api.useQuery('get', '/api/v1/agents', pageOf(filter, 0), {
    ...LIVE,
    placeholderData: keepPreviousData,
  });
  const counts = agents.data?.statuses;
  const withCount = (label: string, count?: number): ReactNode => (
    <>
      {label} <span className="muted number">{count !== undefined && shown(count)}</span>
    </>
  );
  const noneYet = agents.data?.total === 0 && !agents.isPlaceholderData && !filter.search && !status;
  if (noneYet)
    return (
      <>
        <h1>Agents</h1>
        <FirstTrace />
      </>
    );
  return (
    <>
      <h1>Agents</h1>
      <div className="row spread">
        <Segmented
          label="Status"
          value={status}
          onChange={(chosen) => change({ status: chosen })}
          options={[
            [undefined, withCount('All', counts && Object.values(counts).reduce((sum, count) => sum + count))],
            ...FILTERS.map(([name, label]): [DriftStatus, ReactNode] => [name, withCount(label, counts?.[name])]),
          ]}
        />
        <div className="search">
          <Search />
          <input
            type="search"
            aria-label="Search agents"
            placeholder="Search agents"
            defaultValue={filter.search}
            onChange={({ target }) => change({ search: target.value })}
          />
        </div>
      </div>
      <div className="card">
        <Loaded query={agents}>
          {(first) =>
            first.total === 0 ? (
              <Empty title="No agent matches">Try another name or status.</Empty>
            ) : (
              <>
                <div className="agent-row titles" aria-hidden>
                  {['Agent', 'Status', 'Score', 'Top findings', `Runs, last ${SPARKLINE_HOURS} h`].map((title) => (
                    <span key={title}>{title}</span>
                  ))}
                </div>
                <Rows filter={filter} first={first} />
              </>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
