import { DAY_MS, type EpisodeView, type Report } from '@agentdrift/contracts';
import { signalNamed } from '@agentdrift/engine';
import type { ReactNode } from 'react';
import { useAgent } from '../agent/agent.js';
import type { Range } from '../charts/overlays.js';
import { TimeChart } from '../charts/time-chart.js';
import { useHistory } from '../charts/use-history.js';
import { shown } from '../format.js';
import { Card } from '../ui/layout.js';
import { Loaded } from '../ui/states.js';

const CHARTS = 3;
const USUAL_SIGNALS = ['latency_ms', 'cost_usd', 'steps', 'output_tokens', 'success_rate'];

/** An episode with what came before it, or else the agent's latest days. */
function rangeAround(episode: EpisodeView | null, active: Range): Range {
  const onset = episode ? Date.parse(episode.onset.at) : active.to;
  const end = episode?.resolution ? Date.parse(episode.resolution.at) : active.to;
  const margin = episode ? Math.max(2 * (end - onset), DAY_MS / 4) : 3 * DAY_MS;
  return {
    from: Math.min(Math.max(active.from, onset - margin), onset),
    to: Math.max(onset, Math.min(active.to, end + margin / 2)) + 1,
  };
}

/** The signals of the worst findings, one to a category where there are enough. */
function leadSignals({ findings, signals }: Report): Report['signals'] {
  const found = findings.filter(({ signal }) => signalNamed(signal));
  const firstOfCategory = found.filter(
    ({ category }, at) => found.findIndex((other) => other.category === category) === at,
  );
  const names = new Set([...[...firstOfCategory, ...found].map(({ signal }) => signal), ...USUAL_SIGNALS]);
  return [...names]
    .flatMap((name) =>
      signals.filter(({ signal, baseline, current }) => signal === name && baseline !== null && current !== null),
    )
    .slice(0, CHARTS);
}

export function LeadCharts({ report, episode }: { report: Report; episode: EpisodeView | null }): ReactNode {
  const history = useHistory(rangeAround(episode, useAgent().active!));
  return (
    <Loaded query={history}>
      {({ series, marks }) => (
        <div className="tiles">
          {leadSignals(report).map(({ signal, label, unit, baseline, current }) => (
            <Card key={signal} title={label}>
              <TimeChart
                series={series}
                marks={{ ...marks, pinned: undefined }}
                line={{ label, unit, baseline, values: series.signals.find((line) => line.signal === signal)!.values }}
                caption={`${shown(baseline, unit)} before (dashed), ${shown(current, unit)} ${episode ? 'since the onset' : 'in the latest runs'}`}
              />
            </Card>
          ))}
        </div>
      )}
    </Loaded>
  );
}
