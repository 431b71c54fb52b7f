import { DAY_MS, MINUTE_MS } from '@agentdrift/contracts';
import { Pin } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import { client } from '../api/client.js';
import type { Range } from '../charts/overlays.js';
import { windowOf } from '../charts/use-history.js';
import { counted } from '../format.js';
import { useMay } from '../shell/session.js';
import { asInputTime, Input } from '../ui/fields.js';
import { FormButton } from '../ui/forms.js';
import { Time } from '../ui/text.js';

/** The range can be typed as well as dragged, for a keyboard or a phone. */
export function PinButton({
  range,
  label,
  onPinned,
}: {
  range: Range;
  label: string;
  onPinned?: () => undefined;
}): ReactNode {
  const { path, environment } = useAgent();
  const { from, to } = windowOf(range);
  return (
    <FormButton
      label={label}
      icon={Pin}
      look={onPinned && 'primary'}
      title="Pin a baseline"
      submit="Pin"
      result={onPinned}
      onSubmit={(entries) =>
        client.POST('/api/v1/agents/{name}/baseline', {
          params: { path },
          body: { environment, from: entries.time('from'), to: entries.time('to') },
        })
      }
    >
      <p>The runs of this range become the normal behaviour in {environment}, until someone pins another.</p>
      <div className="form-grid">
        <Input label="From (UTC)" name="from" type="datetime-local" required defaultValue={asInputTime(from)} />
        <Input label="To (UTC)" name="to" type="datetime-local" required defaultValue={asInputTime(to)} />
      </div>
    </FormButton>
  );
}

export function Baseline({ shown }: { shown: Range }): ReactNode {
  const {
    report: { pin },
    path,
    environment,
  } = useAgent();
  const mayOperate = useMay()('agents:operate');
  return (
    <section className="card padded row spread" aria-label="Baseline">
      {pin ? (
        <div>
          <strong>Pinned baseline</strong>
          <p className="muted">
            {counted(pin.runs, 'run')} from <Time at={pin.from} /> to <Time at={pin.to} />, pinned by {pin.pinned_by}.
          </p>
        </div>
      ) : (
        <div>
          <strong>Automatic baseline</strong>
          <p className="muted">
            The watch learns from recent history. The nine dimensions get their bands from a pinned range.
          </p>
        </div>
      )}
      {mayOperate && (
        <div className="row">
          {pin && (
            <FormButton
              label="Unpin"
              title="Go back to the automatic baseline"
              onSubmit={() =>
                client.DELETE('/api/v1/agents/{name}/baseline', { params: { path, query: { environment } } })
              }
            >
              <p>The thresholds and the save gate stop judging until a range is pinned again.</p>
            </FormButton>
          )}
          <PinButton
            label="Pin a range"
            range={{ from: Math.max(shown.from, shown.to - DAY_MS), to: shown.to + MINUTE_MS }}
          />
        </div>
      )}
    </section>
  );
}
