import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';

interface CardProps {
  title: string;
  note?: ReactNode;
  aside?: ReactNode;
  /** For a table or a list that reaches the card's edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, note, aside, flush, children }: CardProps): ReactNode {
  return (
    <section className="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p className="muted small">{note}</p>}
        </div>
        {aside && <div className="row">{aside}</div>}
      </header>
      {flush ? children : <div className="padded stack">{children}</div>}
    </section>
  );
}

export type Fact = [label: string, value: ReactNode];

/** Leaves out a fact that has no value. */
export function Facts({ facts, compact }: { facts: Fact[]; compact?: boolean }): ReactNode {
  return (
    <dl className={compact ? 'facts compact' : 'facts'}>
      {facts.map(
        ([label, value], at) =>
          value != null &&
          value !== false && (
            <div key={at}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }): ReactNode {
  const bar = useRef<HTMLElement>(null);
  const chosen = tabs.find(({ current }) => current)?.label;
  useEffect(() => {
    bar.current!.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [chosen]);
  return (
    <nav className="tabs" aria-label={label} ref={bar}>
      {tabs.map((tab) => (
        <Link key={tab.label} href={tab.href} aria-current={tab.current ? 'page' : undefined}>
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}

interface SegmentedProps<Value> {
  label: string;
  options: [value: Value, label: ReactNode][];
  value: Value;
  onChange: (value: Value) => void;
}

export function Segmented<Value>({ label, options, value, onChange }: SegmentedProps<Value>): ReactNode {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map(([option, text], at) => (
        <button key={at} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function useTitle(...parts: string[]): void {
  const title = [...parts, 'Agent Drift'].join(' · ');
  useEffect(() => {
    document.title = title;
  }, [title]);
}

/** A group of settings, with its explanation beside it. */
export function Section({ title, note, children }: Pick<CardProps, 'title' | 'note' | 'children'>): ReactNode {
  return (
    <section className="card section" aria-label={title}>
      <div>
        <h2>{title}</h2>
        <p className="muted">{note}</p>
      </div>
      <div className="stack">{children}</div>
    </section>
  );
}
