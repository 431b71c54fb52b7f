import { formatTime } from '@agentdrift/engine';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { asText, fromNow, NOT_RECORDED } from '../format.js';

/** In UTC, as are the engine's sentences and the alerts. */
export function Time({ at, relative }: { at: string | null | undefined; relative?: boolean }): ReactNode {
  if (!at) return NOT_RECORDED;
  const [exact, rough] = [formatTime(at), fromNow(at)];
  return (
    <time dateTime={at} title={relative ? exact : rough}>
      {relative ? rough : exact}
    </time>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  // A page that is served over plain HTTP from another machine has no clipboard.
  if (!isSecureContext) return null;
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <button type="button" className="button quiet" aria-label={`Copy ${label}`} onClick={copy}>
      {copied === text ? <Check /> : <Copy />}
    </button>
  );
}

const isMessage = (item: unknown): item is { role: string; content: string } =>
  typeof item === 'object' &&
  item !== null &&
  'role' in item &&
  typeof item.role === 'string' &&
  'content' in item &&
  typeof item.content === 'string' &&
  Object.keys(item).length === 2;

/** A conversation reads better as one. A message with more in it than text stays JSON. */
function transcript(value: unknown): ReactNode {
  if (!Array.isArray(value) || !value.some(isMessage)) return undefined;
  return value.map((item: unknown, at) => (
    <span key={at} className="message">
      {isMessage(item) ? (
        <>
          <span className="toned accent">{item.role}</span>
          {`\n${item.content}`}
        </>
      ) : (
        asText(item)
      )}
    </span>
  ));
}

/** Any JSON that a trace holds, as plain text. */
export function TextBlock({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value == null) return null;
  const text = asText(value);
  return (
    <div>
      <div className="row spread">
        <span className="muted small">{label}</span>
        <CopyButton text={text} label={label} />
      </div>
      <pre className="text" tabIndex={0} role="group" aria-label={label}>
        {transcript(value) ?? text}
      </pre>
    </div>
  );
}

export function Chips({ items }: { items: readonly string[] }): ReactNode {
  return (
    <span className="steps">
      {items.map((item) => (
        <span key={item} className="chip" title={item}>
          {item}
        </span>
      ))}
    </span>
  );
}

export const pairs = (record: Record<string, unknown>): string[] =>
  Object.entries(record).map(([name, value]) => `${name}=${typeof value === 'string' ? value : JSON.stringify(value)}`);

interface StepsProps {
  steps: readonly string[];
  most?: number;
  /** Another run's steps. Those that this run has beyond them are marked. */
  against?: readonly string[];
}

export function Steps({ steps, most = Infinity, against }: StepsProps): ReactNode {
  const unmatched = [...(against ?? [])];
  const toneOf = (step: string): string => {
    if (!against) return step.startsWith('blocked:') ? 'warn' : /^llm(\+| ×\d+)?$/.test(step) ? 'neutral' : 'accent';
    const match = unmatched.indexOf(step);
    if (match < 0) return 'warn';
    unmatched.splice(match, 1);
    return 'neutral';
  };
  return (
    <ol className="steps">
      {steps.slice(0, most).map((step, at) => (
        <li key={at}>
          <span className={`chip ${toneOf(step)}`} title={step}>
            {step}
          </span>
        </li>
      ))}
      {steps.length > most && <li className="muted small number">{steps.length - most} more</li>}
    </ol>
  );
}

export function ShownOnce({ label, value }: { label: string; value: string }): ReactNode {
  return (
    <>
      <p>Copy it now. It is not shown again.</p>
      <TextBlock label={label} value={value} />
    </>
  );
}
