import type { Series } from './series.js';
import { type Contrast, momentsOf, moveOf, rowsOf, type Slice, sliceOf } from './track.js';
import type { Grouping } from './units.js';

/** How much each current run adds to the move. */
function pullsOf(series: Series, contrast: Contrast): number[] {
  const { track, from } = contrast.current;
  const [level, direction] = [momentsOf(series, contrast.baseline).mean, Math.sign(moveOf(series, contrast))];
  const scores = track.scores(series);
  return rowsOf(contrast.current).map(({ weight }, at) => direction * weight * (scores[from + at]! - level) || 0);
}

/** A unit that sent most of the baseline, as a service account or an endless conversation does, is the agent's traffic. */
export const isMostOf = (baseline: Slice, field: Grouping['field'], id: string | null): boolean =>
  2 * rowsOf(baseline).filter(({ run }) => run[field] === id).length > baseline.to - baseline.from;

/** The contrast without the current runs of the unit that adds most to the move. Null when there is none to leave out. */
export function withoutLeadingUnit(series: Series, contrast: Contrast, { field }: Grouping): Contrast | null {
  const { baseline, current } = contrast;
  const [rows, totals] = [rowsOf(current), new Map<string, number>()];
  pullsOf(series, contrast).forEach((pull, at) => {
    const id = rows[at]!.run[field];
    if (id !== null) totals.set(id, (totals.get(id) ?? 0) + pull);
  });
  if (totals.size === 0) return null;
  const [id] = [...totals].reduce((most, entry) => (entry[1] > most[1] ? entry : most));
  return isMostOf(baseline, field, id)
    ? null
    : { baseline, current: sliceOf(rows.filter(({ run }) => run[field] !== id)) };
}

/** The contrast without the stretch of so many current runs that adds most to the move. Null for a stretch of one. */
export function withoutBurst(series: Series, contrast: Contrast, runs: number): Contrast | null {
  if (runs <= 1) return null;
  const pulls = pullsOf(series, contrast);
  let [total, best] = [0, { from: 0, total: -Infinity }];
  pulls.forEach((pull, at) => {
    total += pull - (at >= runs ? pulls[at - runs]! : 0);
    if (at >= runs - 1 && total > best.total) best = { from: at + 1 - runs, total };
  });
  return { baseline: contrast.baseline, current: sliceOf(rowsOf(contrast.current).toSpliced(best.from, runs)) };
}
