import './shell.css';
import { SIGN_IN_PAGE } from '@agentdrift/contracts';
import { type ReactNode, useEffect } from 'react';
import { usePathname } from 'wouter/use-browser-location';
import { AgentPage } from '../agent/agent-page.js';
import { AgentsPage } from '../agents/agents-page.js';
import { api, failedWith, ME, project } from '../api/client.js';
import { useParameters, useSegments } from '../navigation.js';
import { SettingsPage } from '../settings/settings-page.js';
import { Empty, Loaded, Loading, NoSuchView } from '../ui/states.js';
import { ErrorBoundary } from './error-boundary.js';
import { Session, useMay, useMe } from './session.js';
import { SignIn } from './sign-in.js';
import { TopBar } from './top-bar.js';

function NoAccess(): ReactNode {
  const [parameters, change] = useParameters();
  const readable = useMe().projects.find(({ permissions }) => permissions.includes('drift:read'));
  const instead = parameters.has('project') ? undefined : readable?.name;
  useEffect(() => {
    if (instead === undefined) return;
    change({ project: instead });
    location.reload();
  }, [instead]);
  if (instead) return <Loading />;
  return (
    <Empty title={`You cannot see the project ${project}`}>Ask one of its administrators to add you as a member.</Empty>
  );
}

function Page({ segments: [section, name, ...rest] }: { segments: string[] }): ReactNode {
  if (!useMay()('drift:read')) return <NoAccess />;
  if (section === 'settings') return <SettingsPage view={name} />;
  if (section !== undefined && section !== 'agents') return <NoSuchView />;
  return name === undefined ? <AgentsPage /> : <AgentPage key={name} name={name} view={rest[0]} id={rest[1]} />;
}

function SignedIn(): ReactNode {
  const segments = useSegments();
  const path = usePathname();
  useEffect(() => {
    scrollTo(0, 0);
  }, [path]);
  return (
    <>
      <TopBar section={segments[0] ?? 'agents'} />
      <main id="content" tabIndex={-1} className="stack">
        <ErrorBoundary key={segments.slice(0, 2).join()}>
          <Page segments={segments} />
        </ErrorBoundary>
      </main>
    </>
  );
}

export function App(): ReactNode {
  const signingIn = usePathname() === SIGN_IN_PAGE;
  const me = api.useQuery('get', ME, undefined, { enabled: !signingIn });
  if (signingIn || failedWith(me.error, 401)) return <SignIn />;
  if (!me.data)
    return (
      <main>
        <Loaded query={me}>{() => null}</Loaded>
      </main>
    );
  return (
    <Session value={me.data}>
      <SignedIn />
    </Session>
  );
}
