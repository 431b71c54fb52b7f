import type { ReactNode } from 'react';
import { failedWith } from '../api/client.js';
import type { Tone } from './badges.js';

export function Empty({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {action}
    </div>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      {children}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading" aria-busy>
      <span />
      <span />
      <span />
    </div>
  );
}

const messageOf = (error: unknown): string => (error as Error).message;

interface Query<Data> {
  data: Data | undefined;
  error: unknown;
  refetch(): unknown;
}

/** The loading and error states of a query. What was loaded stays on the page when a refresh fails. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Query<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = query;
  if (data !== undefined) {
    return (
      <>
        {error != null && <Notice tone="warn">This may be out of date. {messageOf(error)}</Notice>}
        {children(data)}
      </>
    );
  }
  if (error == null) return <Loading />;
  const title = failedWith(error, 404)
    ? 'Not found'
    : failedWith(error, 403)
      ? 'Not allowed'
      : 'This could not be loaded';
  return (
    <div role="alert">
      <Empty
        title={title}
        action={
          <button className="button" onClick={() => query.refetch()}>
            Try again
          </button>
        }
      >
        {messageOf(error)}
      </Empty>
    </div>
  );
}

export function NoSuchView(): ReactNode {
  return <Empty title="There is no such page">Check the address, or choose a view above.</Empty>;
}
