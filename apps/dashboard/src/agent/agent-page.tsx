import type { ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, SLOWLY_LIVE } from '../api/client.js';
import { DriftView } from '../drift/drift-view.js';
import { href, useParameters } from '../navigation.js';
import { OverTimeView } from '../over-time/over-time-view.js';
import { ReplayDetail } from '../replay/replay-detail.js';
import { ReplayView } from '../replay/replay-view.js';
import { RunView } from '../runs/run-view.js';
import { RunsView } from '../runs/runs-view.js';
import { AgentStatus, STATUS_LOOKS } from '../ui/badges.js';
import { Tabs, useTitle } from '../ui/layout.js';
import { Loaded, NoSuchView } from '../ui/states.js';
import { CompareView } from '../versions/compare-view.js';
import { VersionsView } from '../versions/versions-view.js';
import { type Agent, OpenAgent } from './agent.js';
import { AgentSettingsView } from './agent-settings.js';

const VIEWS: { path?: string; label: string; render: (id?: string) => ReactNode }[] = [
  { label: 'Drift', render: () => <DriftView /> },
  { path: 'over-time', label: 'Over time', render: () => <OverTimeView /> },
  { path: 'compare', label: 'Compare', render: () => <CompareView /> },
  { path: 'runs', label: 'Runs', render: (id) => (id === undefined ? <RunsView /> : <RunView key={id} id={id} />) },
  { path: 'versions', label: 'Versions', render: () => <VersionsView /> },
  {
    path: 'replay',
    label: 'Replay',
    render: (id) => (id === undefined ? <ReplayView /> : <ReplayDetail key={id} id={id} />),
  },
  { path: 'settings', label: 'Settings', render: () => <AgentSettingsView /> },
];

function useAgentNamed(name: string): { data: Agent | undefined; error: unknown; refetch(): unknown } {
  const asked = useParameters()[0].get('environment') ?? undefined;
  const path = { name };
  const drift = api.useQuery(
    'get',
    '/api/v1/agents/{name}/drift',
    { params: { path, query: { environment: asked } } },
    SLOWLY_LIVE,
  );
  const environment = drift.data?.environment ?? undefined;
  const seen = api.useQuery(
    'get',
    '/api/v1/agents/{name}/versions',
    { params: { path, query: { environment } } },
    { ...SLOWLY_LIVE, enabled: drift.data !== undefined },
  );

  const whole = seen.data?.versions.find(({ field }) => field === 'environment');
  return {
    error: drift.error ?? seen.error,
    refetch: () => Promise.all([drift.refetch(), seen.refetch()]),
    data: drift.data &&
      seen.data && {
        name,
        environment,
        path,

        report: drift.data,
        versions: seen.data.versions.filter((version) => version !== whole),
        active: whole && { from: Date.parse(whole.first_seen), to: Date.parse(whole.last_seen) },
        href: (segments, parameters) => href(['agents', name, ...segments], { environment: asked, ...parameters }),
      },
  };
}

export function AgentPage({ name, view, id }: { name: string; view?: string; id?: string }): ReactNode {
  const open = VIEWS.find(({ path }) => path === view);
  useTitle(open?.label ?? 'Not found', name);
  const query = useAgentNamed(name);
  const asked = useParameters()[0].get('environment');
  const viewHref = (path: string | undefined, environment: string | null): string =>
    href(['agents', name, ...(path ? [path] : [])], { environment });
  const agent = query.data;
  return (
    <>
      <div className="stack tight">
        <div className="row">
          <h1>{name}</h1>
          {agent && <AgentStatus agent={agent.report} />}
          {agent && agent.report.environments.length > 1 ? (
            <select
              className="push"
              aria-label="Environment"
              value={agent.environment}
              onChange={({ target }) => navigate(viewHref(view, target.value))}
            >
              {agent.report.environments.map((environment) => (
                <option key={environment.name} value={environment.name}>
                  {environment.name} · {STATUS_LOOKS[environment.status].label}
                </option>
              ))}
            </select>
          ) : (
            <span className="push muted desktop">{agent?.environment}</span>
          )}
        </div>
        <Tabs
          label="Views of the agent"
          tabs={VIEWS.map(({ path, label }) => ({ label, href: viewHref(path, asked), current: path === view }))}
        />
      </div>
      <Loaded query={query}>
        {(loaded) => <OpenAgent value={loaded}>{open ? open.render(id) : <NoSuchView />}</OpenAgent>}
      </Loaded>
    </>
  );
}
