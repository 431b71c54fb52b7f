import './over-time.css';
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS, roughly, SECOND_MS, type Series } from '@agentdrift/contracts';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { Legend } from '../charts/legend.js';
import type { Marks, Range } from '../charts/overlays.js';
import { TimeChart } from '../charts/time-chart.js';
import { useHistory, windowOf } from '../charts/use-history.js';
import { counted, shown } from '../format.js';
import { useParameters } from '../navigation.js';
import { useMay } from '../shell/session.js';
import { StatusBadge } from '../ui/badges.js';
import { Card, Segmented } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Time } from '../ui/text.js';
import { Baseline, PinButton } from './baseline.js';

const LENGTHS = new Map([
  ['1h', HOUR_MS],
  ['24h', DAY_MS],
  ['7d', 7 * DAY_MS],
  ['30d', 30 * DAY_MS],
  ['all', Infinity],
]);
const DEFAULT_LENGTH = '7d';

interface SignalCardProps {
  series: Series;
  line: Series['signals'][number];
  marks: Marks;
  onSelect: (range: Range) => void;
}

function SignalCard({ line, ...chart }: SignalCardProps): ReactNode {
  const { dimension, label, values, baseline, unit } = line;
  const unjudged = dimension?.status === 'unknown';
  const badge = dimension && <StatusBadge status={dimension.status} label={unjudged ? 'No baseline' : undefined} />;
  const pinned = baseline === null ? 'The mean in each step' : `Baseline ${shown(baseline, unit)}`;
  return (
    <Card title={label} aside={badge}>
      {values.some((value) => value !== null) ? (
        <TimeChart
          {...chart}
          line={line}
          caption={<span title={dimension?.reason}>{dimension?.reason ?? pinned}</span>}
        />
      ) : (
        <Empty title="Not recorded in this range">{unjudged && dimension.reason}</Empty>
      )}
    </Card>
  );
}

function Selection({ range, onClear }: { range: Range; onClear: () => undefined }): ReactNode {
  const agent = useAgent();
  const [, change] = useParameters();
  const window = windowOf(range);
  const zoom = (): void => {
    change(window);
    onClear();
  };
  return (
    <div className="selection card row" role="group" aria-label="Selected range">
      <span>
        <Time at={window.from} /> to <Time at={window.to} />
      </span>
      {useMay()('agents:operate') && <PinButton label="Set as baseline" range={range} onPinned={onClear} />}
      <button className="button" onClick={zoom}>
        Zoom in
      </button>
      <Link className="button" href={agent.href(['runs'], window)}>
        See the runs
      </Link>
      <button className="button quiet" onClick={onClear}>
        Clear
      </button>
    </div>
  );
}

function Charts({ series, marks, upToNow }: { series: Series; marks: Marks; upToNow: boolean }): ReactNode {
  const lastHour = useAgent().report.dimensions;
  const [selected, setSelected] = useState<Range>();
  if (series.times.length === 0)
    return (
      <div className="card">
        <Empty title="No runs in this range">Choose a longer one.</Empty>
      </div>
    );
  // Summaries are kept by whole steps, so that is what a selection can hold.
  const step = series.step_seconds * SECOND_MS;
  const onSelect = ({ from, to }: Range): void =>
    setSelected({ from: Math.floor(from / step) * step, to: Math.ceil(to / step) * step });
  const chart = { series, marks: { ...marks, selected }, onSelect };
  const recorded = ({ values }: SignalCardProps['line']): boolean => values.some((value) => value !== null);
  // A mean over days would hide a fresh change, so a range that reaches the present is judged as the thresholds judge it.
  const byLastHour = upToNow && lastHour.some(({ status }) => status !== 'unknown');
  const dimensions = series.signals
    .filter(({ dimension }) => dimension)
    .map((line) => (byLastHour ? { ...line, dimension: lastHour.find(({ signal }) => signal === line.signal)! } : line))
    .toSorted((a, b) => Number(recorded(b)) - Number(recorded(a)));
  const runs = series.runs.reduce((sum, count) => sum + count);
  return (
    <>
      <div className="row">
        <h2>Dimensions</h2>
        <span className="muted small" hidden={!series.pin}>
          {' '}
          Each status is of {byLastHour ? 'the last hour' : 'the whole range'}, against the pinned baseline.
        </span>
      </div>
      <div className="tiles signals">
        {dimensions.map((line) => (
          <SignalCard key={line.signal} line={line} {...chart} />
        ))}
      </div>
      <h2>Other signals</h2>
      <div className="tiles signals">
        <Card title="Runs">
          <TimeChart
            {...chart}
            line={{ label: 'Runs', unit: 'count', values: series.runs }}
            caption={`${counted(runs, 'run')}, in steps of ${roughly(step)}`}
          />
        </Card>
        {series.signals
          .filter((line) => !line.dimension && recorded(line))
          .map((line) => (
            <SignalCard key={line.signal} line={line} {...chart} />
          ))}
      </div>
      {selected && (
        <Selection
          range={selected}
          onClear={() => {
            setSelected(undefined);
          }}
        />
      )}
    </>
  );
}

function History({ active }: { active: Range }): ReactNode {
  const { pin } = useAgent().report;
  const [parameters, change] = useParameters();
  const zoomed = { from: Date.parse(parameters.get('from') ?? ''), to: Date.parse(parameters.get('to') ?? '') };
  const length = [...LENGTHS.keys()].find((name) => name === parameters.get('last')) ?? DEFAULT_LENGTH;
  const isZoomed = zoomed.from < zoomed.to;
  // Ranges end at the latest run and not at the present, so that imported history shows too.
  const to = Math.floor(active.to / MINUTE_MS + 1) * MINUTE_MS;
  const range = isZoomed ? zoomed : { from: Math.max(active.from, to - LENGTHS.get(length)!), to };
  const banded = pin !== null;
  return (
    <>
      <Baseline shown={range} />
      <div className="row spread">
        <div className="row">
          <Segmented
            label="Range"
            value={isZoomed ? undefined : length}
            options={[...LENGTHS.keys()].map((name) => [name, name === 'all' ? 'All' : name])}
            onChange={(last) => change({ last, from: null, to: null })}
          />
          <span className="muted small">
            Up to <Time at={isoTime(range.to)} />.
            <span className="desktop"> Drag across a chart to select a range.</span>
          </span>
        </div>
        <Legend
          items={{
            baseline: banded && 'Baseline',
            'warn-band': banded && 'Warn',
            'drift-band': banded && 'Drift',
            pinned: banded && 'Pinned range',
            episode: 'Episode',
            version: 'New version',
          }}
        />
      </div>
      <Loaded query={useHistory(range)}>{(history) => <Charts {...history} upToNow={!isZoomed} />}</Loaded>
    </>
  );
}

export function OverTimeView(): ReactNode {
  const { active } = useAgent();
  return active ? (
    <History active={active} />
  ) : (
    <div className="card">
      <Empty title="Nothing to chart yet">Charts appear with the first judged run.</Empty>
    </div>
  );
}
