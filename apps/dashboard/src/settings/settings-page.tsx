import type { Permission } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Deliveries } from '../alerts/deliveries.js';
import { Integrations } from '../alerts/integrations.js';
import { Routes } from '../alerts/routes.js';
import { Silences } from '../alerts/silences.js';
import { project } from '../api/client.js';
import { href } from '../navigation.js';
import { useMay } from '../shell/session.js';
import { Tabs, useTitle } from '../ui/layout.js';
import { Empty, NoSuchView } from '../ui/states.js';
import { Audit } from './audit.js';
import { Keys } from './keys.js';
import { Members } from './members.js';
import { Privacy } from './privacy.js';
import { Projects } from './projects.js';

const VIEWS: { path: string; label: string; needs: Permission; View: () => ReactNode }[] = [
  { path: 'integrations', label: 'Integrations', needs: 'drift:read', View: Integrations },
  { path: 'routes', label: 'Routes', needs: 'drift:read', View: Routes },
  { path: 'silences', label: 'Silences', needs: 'drift:read', View: Silences },
  { path: 'deliveries', label: 'Deliveries', needs: 'drift:read', View: Deliveries },
  { path: 'members', label: 'Members', needs: 'project:manage', View: Members },
  { path: 'keys', label: 'API keys', needs: 'project:manage', View: Keys },
  { path: 'privacy', label: 'Retention and privacy', needs: 'project:manage', View: Privacy },
  { path: 'audit', label: 'Audit log', needs: 'project:manage', View: Audit },
  { path: 'projects', label: 'Projects', needs: 'installation:manage', View: Projects },
];

export function SettingsPage({ view }: { view?: string }): ReactNode {
  const may = useMay();
  const allowed = VIEWS.filter(({ needs }) => may(needs));
  const open = view === undefined ? allowed[0] : VIEWS.find(({ path }) => path === view);
  useTitle(open?.label ?? 'Not found', 'Settings');
  return (
    <>
      <div className="stack tight">
        <div className="row spread">
          <h1>Settings</h1>
          <span className="muted">Project {project}</span>
        </div>
        <Tabs
          label="Settings"
          tabs={allowed.map(({ path, label }) => ({
            label,
            href: href(['settings', path]),
            current: path === open?.path,
          }))}
        />
      </div>
      {!open ? (
        <NoSuchView />
      ) : may(open.needs) ? (
        <open.View />
      ) : (
        <Empty title="Not allowed">Your role in this project does not include this page.</Empty>
      )}
    </>
  );
}
