import type { Series } from '@agentdrift/contracts';
import type uPlot from 'uplot';

/** Unix milliseconds. */
export interface Range {
  from: number;
  to: number;
}

export type Line = Pick<Series['signals'][number], 'label' | 'unit' | 'values'> &
  Partial<Pick<Series['signals'][number], 'baseline' | 'warn_band' | 'drift_band'>>;

/** What every chart of a view shows along its time axis. */
export interface Marks {
  versions: { at: number; label: string }[];
  episodes: Range[];
  pinned?: Range;
  selected?: Range;
}

const COLOURS = ['accent', 'muted', 'line', 'bad', 'amber'] as const;
export type Palette = Record<(typeof COLOURS)[number], string>;

export const CHART_FONT = "'Inter Variable', sans-serif";

/** A canvas cannot read the theme's variables, so they are resolved through an element. */
export function paletteOf(element: HTMLElement): Palette {
  const resolve = (name: string): string => {
    element.style.color = `var(--${name})`;
    return getComputedStyle(element).color;
  };
  return Object.fromEntries(COLOURS.map((name) => [name, resolve(name)])) as Palette;
}

/** Draws bands, episodes and version markers, under the line. */
export function drawOverlays(plot: uPlot, line: Line, marks: Marks, palette: Palette): void {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  const [right, bottom] = [bbox.left + bbox.width, bbox.top + bbox.height];
  const x = (time: number): number => Math.min(Math.max(plot.valToPos(time, 'x', true), bbox.left), right);
  const y = (value: number): number => Math.min(Math.max(plot.valToPos(value, 'y', true), bbox.top), bottom);
  const fill = (colour: string, alpha: number, x0: number, y0: number, x1: number, y1: number): void => {
    ctx.fillStyle = colour;
    ctx.globalAlpha = alpha;
    ctx.fillRect(x0, y0, x1 - x0, y1 - y0);
  };
  ctx.save();

  const { warn_band: warn, drift_band: drift, baseline } = line;
  if (warn && drift) {
    fill(palette.amber, 0.14, bbox.left, y(drift.high), right, y(warn.high));
    fill(palette.amber, 0.14, bbox.left, y(warn.low), right, y(drift.low));
    fill(palette.bad, 0.07, bbox.left, bbox.top, right, y(drift.high));
    fill(palette.bad, 0.07, bbox.left, y(drift.low), right, bottom);
  }
  if (baseline != null) {
    for (let left = bbox.left; left < right; left += 7 * pixel)
      fill(palette.muted, 0.9, left, y(baseline) - pixel, Math.min(left + 4 * pixel, right), y(baseline));
  }
  for (const { from, to } of marks.episodes) {
    if (!warn) fill(palette.bad, 0.06, x(from), bbox.top, x(to), bottom);
    fill(palette.bad, 1, x(from), bottom + pixel, x(to), bottom + 4 * pixel);
  }
  const { pinned, selected } = marks;
  if (pinned) fill(palette.accent, 1, x(pinned.from), bottom + pixel, x(pinned.to), bottom + 4 * pixel);
  if (selected) fill(palette.accent, 0.18, x(selected.from), bbox.top, x(selected.to), bottom);

  ctx.font = `${10 * pixel}px ${CHART_FONT}`;
  ctx.textAlign = 'left';
  ctx.textBaseline = 'bottom';
  let free = right;
  for (const { at, label } of marks.versions.toReversed()) {
    fill(palette.muted, 0.7, x(at), bbox.top - 2 * pixel, x(at) + pixel, bottom);
    const { width } = ctx.measureText(label);
    const left = Math.max(0, Math.min(x(at) - width / 2, right - width));
    if (left + width > free + 1) continue;
    ctx.globalAlpha = 1;
    ctx.fillText(label, left, bbox.top - 3 * pixel);
    free = left - 6 * pixel;
  }
  ctx.restore();
}
