import type { Finding } from '@agentdrift/contracts';
import { MIN_BASELINE_RUNS } from '../comparison/findings.js';
import { groupBy } from '../stats/sample.js';
import { USUAL_EVIDENCE } from './budget.js';
import { type ChangeTest, MIN_RECORDED_RUNS, type Result } from './change-test.js';
import { unitCorrelation } from './dependence.js';
import { CHANCE_DEVIATIONS, evidenceBetween, zOf } from './evidence.js';
import { findingsOf } from './findings.js';
import { isMostOf } from './leave-out.js';
import { type Contrast, momentsOf, moveOf, rowsOf, sliceOf } from './track.js';
import { GROUPINGS } from './units.js';

/**
 * The large moves in the current runs that come from the unit which sent most of them, and that set it apart from other
 * units by more than units usually differ.
 */
export function findingsOfOneUnit({ baseline, current }: Contrast, test: ChangeTest): Finding[] {
  const rows = rowsOf(current).map((row) => ({ ...row, weight: 1 }));
  for (const [index, { name, field }] of GROUPINGS.entries()) {
    const [id = null, own = []] =
      [...groupBy(rows, ({ run }) => run[field])]
        .filter(([key]) => key !== null)
        .sort((a, b) => b[1].length - a[1].length)[0] ?? [];
    if (own.length < MIN_RECORDED_RUNS || isMostOf(baseline, field, id)) continue;
    // The unit's own earlier runs would make it look usual.
    const first = rowsOf(baseline).findIndex(({ run }) => run[field] === id);
    const before = first < MIN_BASELINE_RUNS ? baseline : baseline.track.slice(baseline.from, baseline.from + first);
    const [all, unit, others] = [rows, own, rows.filter(({ run }) => run[field] !== id)].map((some): Contrast => ({
      baseline: before,
      current: sliceOf(some),
    })) as [Contrast, Contrast, Contrast];
    const results = all.current.track.screen(before, 0, zOf(USUAL_EVIDENCE), true).flatMap((series): Result[] => {
      const [usual, move, ownMove] = [momentsOf(series, before), moveOf(series, all), moveOf(series, unit)];
      const correlation = unitCorrelation(series, unit, index);
      const spread = Math.sqrt(usual.variance * (correlation + (1 - correlation) / own.length));
      const isLarge = Math.abs(move) >= test.leastMove(series, usual.mean, Math.sign(move));
      const isItsOwn = Math.abs(ownMove) > CHANCE_DEVIATIONS * spread && !(moveOf(series, others) / move > 1 / 2);
      const evidence = isLarge && isItsOwn ? evidenceBetween(series, all) : 0;
      return evidence >= USUAL_EVIDENCE ? [{ series, move, evidence, heldBy: `one_${name}` }] : [];
    });
    const cause = `, because of one ${name} with ${own.length} of the latest ${rows.length} runs`;
    if (results.length > 0)
      return findingsOf(results, all, test).map((finding) => ({
        ...finding,
        carried_by: name,
        summary: finding.summary + cause,
      }));
  }
  return [];
}
