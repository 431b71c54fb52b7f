import { LogOut, Moon, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { client, project } from '../api/client.js';
import { href } from '../navigation.js';
import logo from './logo.svg';
import { useMe } from './session.js';
import { toggleTheme, useTheme } from './theme.js';

async function signOut(): Promise<void> {
  await client.POST('/api/v1/auth/sign-out');
  location.assign('/');
}

export function TopBar({ section }: { section: string }): ReactNode {
  const me = useMe();
  const dark = useTheme() === 'dark';
  const projects = new Set([...me.projects.map(({ name }) => name), project]);
  return (
    <header className="top-bar">
      <div>
        <a className="skip" href="#content">
          Skip to the content
        </a>
        <Link className="brand" href={href([])} aria-label="Agent Drift">
          <img src={logo} alt="" width={22} height={22} />
          <span className="desktop">Agent Drift</span>
        </Link>
        {projects.size > 1 && (
          <select
            aria-label="Project"
            value={project}
            onChange={({ target }) => location.assign(href([], { project: target.value }))}
          >
            {[...projects].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <nav aria-label="Main">
          <Link href={href([])} aria-current={section === 'agents' || undefined}>
            Agents
          </Link>
          <Link href={href(['settings'])} aria-current={section === 'settings' || undefined}>
            Settings
          </Link>
          <a className="desktop" href="/docs">
            API
          </a>
        </nav>
        <div className="account">
          <span className="muted clip desktop">{me.name}</span>
          <button
            className="button quiet"
            aria-label={`Switch to the ${dark ? 'light' : 'dark'} theme`}
            onClick={toggleTheme}
          >
            {dark ? <Sun /> : <Moon />}
          </button>
          <button className="button quiet" aria-label="Sign out" title="Sign out" onClick={() => void signOut()}>
            <LogOut />
          </button>
        </div>
      </div>
    </header>
  );
}
