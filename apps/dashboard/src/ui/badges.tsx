import type { AgentSummary, DriftStatus, Finding, Severity, Status } from '@agentdrift/contracts';
import { CircleCheck, CircleDashed, CirclePause, type LucideIcon, TriangleAlert, Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import { asWords } from '../format.js';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

export const STATUS_LOOKS: Record<DriftStatus, { label: string; tone: Tone; icon: LucideIcon }> = {
  drift: { label: 'Drift detected', tone: 'bad', icon: Zap },
  warn: { label: 'Warning', tone: 'warn', icon: TriangleAlert },
  stable: { label: 'Stable', tone: 'good', icon: CircleCheck },
  unknown: { label: 'Collecting baseline', tone: 'neutral', icon: CircleDashed },
};
export const SEVERITY_TONES: Record<Severity, Tone> = { high: 'bad', medium: 'warn', low: 'neutral' };
export const DIRECTION_TONES: Record<Finding['direction'], Tone> = { worse: 'bad', better: 'good', changed: 'accent' };
export const OUTCOME_TONES: Record<Status, Tone> = { success: 'good', error: 'bad', blocked: 'warn' };

export function Badge({
  tone,
  icon: Icon,
  children,
}: {
  tone: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={`badge ${tone}`}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

export function StatusBadge({ status, label }: { status: DriftStatus; label?: string }): ReactNode {
  const look = STATUS_LOOKS[status];
  return (
    <Badge tone={look.tone} icon={look.icon}>
      {label ?? look.label}
    </Badge>
  );
}

type Standing = Pick<AgentSummary, 'status' | 'collected' | 'monitor'>;

export const isCollecting = ({ status, collected, monitor }: Standing): boolean =>
  monitor && status === 'unknown' && collected.runs < collected.needed;

export function AgentStatus({ agent }: { agent: Standing }): ReactNode {
  if (!agent.monitor)
    return (
      <Badge tone="neutral" icon={CirclePause}>
        Monitoring off
      </Badge>
    );
  const idle = agent.status === 'unknown' && !isCollecting(agent);
  return <StatusBadge status={agent.status} label={idle ? 'Nothing to judge' : undefined} />;
}

/** A word of the API's, in the tone that `tones` gives it. */
export function WordBadge<Word extends string>({
  word,
  tones,
}: {
  word: Word | null;
  tones: Record<Word, Tone>;
}): ReactNode {
  return <Badge tone={word ? tones[word] : 'neutral'}>{asWords(word ?? 'unknown')}</Badge>;
}

export function Meter({ share, tone, label }: { share: number; tone: Tone; label?: string }): ReactNode {
  const percent = Math.round(100 * Math.min(share, 1));
  const meaning = label ? { role: 'progressbar', 'aria-label': label, 'aria-valuenow': percent } : {};
  return (
    <span className={`meter ${tone}`} {...meaning}>
      <span style={{ width: `${percent}%` }} />
    </span>
  );
}
