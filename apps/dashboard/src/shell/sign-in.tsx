import { SIGN_IN_ERRORS, SIGN_IN_PAGE } from '@agentdrift/contracts';
import { type ReactNode, useEffect } from 'react';
import { useLocationProperty } from 'wouter/use-browser-location';
import { api, client } from '../api/client.js';
import { useParameters } from '../navigation.js';
import { ActionButton } from '../ui/forms.js';
import { useTitle } from '../ui/layout.js';
import { Loaded, Notice } from '../ui/states.js';
import { TextBlock } from '../ui/text.js';
import logo from './logo.svg';

/** A one-time link opens in another tab, which takes the person on to the view that they first asked for. */
const WANTED_VIEW = 'agentdrift-wanted-view';

async function enter(token: string): Promise<void> {
  await client.POST('/api/v1/auth/link', { body: { token } });
  const wanted = localStorage.getItem(WANTED_VIEW) ?? '/';
  localStorage.removeItem(WANTED_VIEW);
  location.replace(location.origin + wanted);
}

function Methods(): ReactNode {
  const [parameters] = useParameters();
  const methods = api.useQuery('get', '/api/v1/auth/methods');
  const error = Object.entries(SIGN_IN_ERRORS).find(([code]) => code === parameters.get('error'))?.[1];
  const elsewhere = location.pathname !== SIGN_IN_PAGE;
  const returnTo = elsewhere ? location.pathname + location.search : (parameters.get('return_to') ?? '/');
  useEffect(() => {
    if (elsewhere) localStorage.setItem(WANTED_VIEW, returnTo);
    return () => localStorage.removeItem(WANTED_VIEW);
  }, [elsewhere, returnTo]);
  return (
    <Loaded query={methods}>
      {({ oidc }) => (
        <>
          {error && <Notice tone="bad">{error}</Notice>}
          {oidc && (
            <a className="button primary" href={`${oidc.url}?return_to=${encodeURIComponent(returnTo)}`}>
              Continue with {oidc.name}
            </a>
          )}
          <p className="muted">
            {oidc ? 'Or ask' : 'Ask'} an administrator for a one-time link, or make one where the server runs.
          </p>
          <TextBlock label="Command" value="npx --no-install agentdrift login-link" />
        </>
      )}
    </Loaded>
  );
}

export function SignIn(): ReactNode {
  useTitle('Sign in');
  const token = new URLSearchParams(useLocationProperty(() => location.hash).slice(1)).get('token');
  return (
    <main className="sign-in">
      <div className="brand">
        <img src={logo} alt="" width={26} height={26} />
        Agent Drift
      </div>
      <div className="card stack">
        <h1>Sign in</h1>
        {token ? (
          <>
            <p className="muted">This link signs you in once, in this browser.</p>
            <ActionButton label="Sign in" look="primary" action={() => enter(token)} />
          </>
        ) : (
          <Methods />
        )}
      </div>
    </main>
  );
}
