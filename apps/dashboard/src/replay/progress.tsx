import { isActiveReplay, type ReplayStatus, type ReplayView } from '@agentdrift/contracts';
import { Pause, Play, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { client } from '../api/client.js';
import { useMay } from '../shell/session.js';
import { Meter, type Tone, WordBadge } from '../ui/badges.js';
import { ActionButton } from '../ui/forms.js';

const TONES: Record<ReplayStatus, Tone> = {
  pending: 'neutral',
  running: 'accent',
  paused: 'warn',
  completed: 'good',
  failed: 'bad',
  cancelled: 'neutral',
  stopped: 'warn',
};

export const WHILE_ACTIVE_MS = 1000;

export function kindOf({ self_run, source, target, variant }: ReplayView): string {
  if (self_run) return 'Self-run';
  const parts = [source !== target && `${source} on ${target}`, variant].filter(Boolean);
  return parts.length > 0 ? `Experiment: ${parts.join(', ')}` : 'Experiment';
}

export function ReplayState({ replay }: { replay: ReplayView }): ReactNode {
  return <WordBadge word={replay.status} tones={TONES} />;
}

export function Progress({ replay: { done, total, status } }: { replay: ReplayView }): ReactNode {
  return <Meter share={done / (total || 1)} tone={TONES[status]} label="Sessions replayed" />;
}

export function Controls({ replay: { id, status } }: { replay: ReplayView }): ReactNode {
  if (!useMay()('agents:operate') || !isActiveReplay(status)) return null;
  const options = { params: { path: { id } } };
  return (
    <>
      {status === 'paused' ? (
        <ActionButton label="Resume" icon={Play} action={() => client.POST('/api/v1/replays/{id}/resume', options)} />
      ) : (
        <ActionButton label="Pause" icon={Pause} action={() => client.POST('/api/v1/replays/{id}/pause', options)} />
      )}
      <ActionButton label="Cancel" icon={Square} action={() => client.POST('/api/v1/replays/{id}/cancel', options)} />
    </>
  );
}
