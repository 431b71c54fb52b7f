import 'uplot/dist/uPlot.min.css';
import './charts.css';
import { DAY_MS, isoTime, SECOND_MS, type Series } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import uPlot from 'uplot';
import { counted, shown } from '../format.js';
import { useTheme } from '../shell/theme.js';
import { CHART_FONT, drawOverlays, type Line, type Marks, paletteOf, type Range } from './overlays.js';

const MIN_DRAG_PX = 4;
const FEW_POINTS = 16;
/** The line breaks where the time between two values is this many times the usual. */
const GAP = 6;
const day = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' });

const tickLabel = (time: number): string => (time % DAY_MS === 0 ? day.format(time) : isoTime(time).slice(11, 16));

interface Point {
  /** The middle of its step. */
  at: number;
  value: number | null;
  step?: number;
}

function pointsOf({ times, step_seconds, window }: Series, { values }: Line): Point[] {
  const [first, last] = [Date.parse(window.from), Date.parse(window.to)];
  const middle = (time: string): number =>
    Math.min(Math.max(Date.parse(time) + (step_seconds * SECOND_MS) / 2, first), last);
  const known = times
    .map((time, step) => ({ at: middle(time), value: values[step]!, step }))
    .filter(({ value }) => value !== null);
  const spacings = known.slice(1).map(({ at }, before) => at - known[before]!.at);
  const usual = Math.max(step_seconds * SECOND_MS, spacings.toSorted((a, b) => a - b)[spacings.length >> 1] ?? 0);
  return known.flatMap((point, at) =>
    (spacings[at] ?? 0) > GAP * usual ? [point, { at: point.at + 1, value: null }] : [point],
  );
}

/** From zero, with room for the drift band. */
function valueRange({ drift_band, baseline, unit }: Line, least: number | null, most: number | null): [number, number] {
  const top = 1.15 * Math.max(most ?? 0, drift_band?.high ?? 0, baseline ?? 0) || (unit === 'share' ? 0.1 : 1);
  return [Math.min(0, least ?? 0), unit === 'share' ? Math.min(top, 1.05) : top];
}

interface TimeChartProps {
  series: Series;
  line: Line;
  marks: Marks;
  /** Shown above the chart while the pointer is not on it. */
  caption: ReactNode;
  onSelect?: (range: Range) => void;
}

export function TimeChart({ series, line, marks, caption, onSelect }: TimeChartProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(undefined);
  const [pointed, setPointed] = useState<number>();
  const theme = useTheme();
  const selectable = onSelect !== undefined;
  const latest = useEffectEvent(() => ({ series, line, marks, onSelect }));

  useEffect(() => {
    const element = host.current!;
    const palette = paletteOf(element);
    const axis = { stroke: palette.muted, font: `10px ${CHART_FONT}`, ticks: { show: false }, gap: 6 };
    const points = (): Point[] => pointsOf(latest().series, latest().line);
    const select = ({ select: { left, width } }: uPlot): void => {
      if (width >= MIN_DRAG_PX)
        latest().onSelect?.({ from: plot.posToVal(left, 'x'), to: plot.posToVal(left + width, 'x') });
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    };
    const plot: uPlot = new uPlot(
      {
        width: element.clientWidth,
        height: element.clientHeight,
        ms: 1,
        tzDate: (time) => uPlot.tzDate(new Date(time), 'Etc/UTC'),
        padding: [20, 12, 0, 0],
        legend: { show: false },
        cursor: {
          y: false,
          drag: { x: selectable, setScale: false },
          sync: { key: 'time', filters: { pub: (event) => !/^mouse(down|up)$/.test(event) } },
        },
        scales: {
          x: { range: () => [Date.parse(latest().series.window.from), Date.parse(latest().series.window.to)] },
          y: { range: (_plot, least, most) => valueRange(latest().line, least, most) },
        },
        axes: [
          { ...axis, size: 22, space: 64, grid: { show: false }, values: (_plot, ticks) => ticks.map(tickLabel) },
          {
            ...axis,
            size: (_plot, labels) => 12 + 6 * Math.max(4, ...(labels ?? []).map(({ length }) => length)),
            space: 28,
            grid: { stroke: palette.line, width: 1 },
            values: (_plot, ticks) => ticks.map((tick) => shown(tick, latest().line.unit)),
          },
        ],
        series: [
          {},
          {
            stroke: palette.accent,
            width: 1.5,
            points: { show: true, size: 3.5, width: 0, fill: palette.accent, filter: dotted },
          },
        ],
        hooks: {
          drawAxes: [() => drawOverlays(plot, latest().line, latest().marks, palette)],
          setCursor: [({ cursor }) => setPointed(cursor.idx == null ? undefined : points()[cursor.idx]?.step)],
          setSelect: [select],
        },
      },
      [[], []],
      element,
    );
    chart.current = plot;
    const resizing = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plot.destroy();
    };
  }, [theme, selectable]);

  useEffect(() => {
    const points = pointsOf(series, line);
    chart.current!.setData([points.map(({ at }) => at), points.map(({ value }) => value)]);
  }, [theme, selectable, series, line, marks]);

  const time = pointed === undefined ? undefined : series.times[pointed];
  const known = line.values.filter((value) => value !== null);
  const description = `${line.label} over time, from ${shown(known[0], line.unit)} to ${shown(known.at(-1), line.unit)}`;
  return (
    <div>
      <div className="reading muted small clip">
        {time ? (
          <>
            <strong>{shown(line.values[pointed!], line.unit)}</strong> · {formatTime(time)} ·{' '}
            {counted(series.runs[pointed!]!, 'run')}
          </>
        ) : (
          caption
        )}
      </div>
      <div ref={host} className={selectable ? 'chart selectable' : 'chart'} role="img" aria-label={description} />
    </div>
  );
}

/** A value with no neighbour has no line, so it gets a dot. So does each of a few. */
function dotted({ data }: uPlot): number[] {
  const values = data[1]!;
  const alone = (at: number): boolean => values[at - 1] == null && values[at + 1] == null;
  return [...values.keys()].filter((at) => values[at] != null && (values.length <= FEW_POINTS || alone(at)));
}
