// How often the gate, a comparison and a pin's thresholds object to releases that are cut from steady traffic.
import { parseArgs } from 'node:util';
import type { Fingerprint, GateVerdict } from '@agentdrift/contracts';
import {
  addSummary,
  emptySummary,
  findChanges,
  groupBy,
  judgeDimensions,
  judgeGate,
  summariseWithoutPatterns as summarise,
  type Summary,
} from '@agentdrift/engine';
import { fingerprintTrace } from '@agentdrift/traces';
import { Dice } from '../detection/dice.js';
import { readRecorded } from '../pipeline/recorded.js';
import { REGRESSIONS, type Release, ROLLOUTS, type Runs, withoutIds } from './candidates.js';

const LOOKS = 4;
/** A rate of misses needs fewer trials than a rate of 1 in 100 does. */
const MAX_REGRESSIONS = 100;
const THRESHOLDS = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };

const { values: options, positionals: paths } = parseArgs({
  allowPositionals: true,
  options: { units: { type: 'string', default: '25,75,200' } },
});
const sizes = options.units.split(',').map(Number);
if (!sizes.every((size) => size >= 1)) throw new Error('--units takes numbers from 1 up, such as 25,75,200');

/** The gate's verdict each time that another part of the candidate's runs has arrived, and the whole candidate. */
function poll(baseline: Summary, runs: Runs): [GateVerdict[], Summary] {
  const candidate = emptySummary();
  const verdicts = Array.from({ length: LOOKS }, (_, look) => {
    const part = runs.slice((look * runs.length) / LOOKS, ((look + 1) * runs.length) / LOOKS);
    return judgeGate(baseline, addSummary(candidate, summarise(part))).verdict;
  });
  return [verdicts, candidate];
}

function measure(releases: readonly Release[], prepare: (runs: Runs) => Runs): Record<string, number | string> {
  const dice = new Dice(1);
  const unchanged = { failed: 0, passed: 0, findings: 0, 'pin drift': 0 };
  const regressions = Object.entries(REGRESSIONS).map(([name, worsen]) => ({
    name,
    worsen,
    verdicts: { fail: 0, pass: 0, inconclusive: 0 },
  }));
  const step = Math.ceil(releases.length / MAX_REGRESSIONS);
  releases.forEach((release, at) => {
    const [baseline, runs] = [summarise(prepare(release.baseline)), prepare(release.candidate)];
    const [verdicts, candidate] = poll(baseline, runs);
    unchanged.failed += Number(verdicts.includes('fail'));
    unchanged.passed += Number(verdicts.find((verdict) => verdict !== 'inconclusive') === 'pass');
    unchanged.findings += Number(findChanges(baseline, candidate).length > 0);
    unchanged['pin drift'] += Number(judgeDimensions(baseline, candidate, THRESHOLDS).status === 'drift');
    if (at % step !== 0) return;
    for (const { worsen, verdicts: counts } of regressions)
      counts[judgeGate(baseline, summarise(runs.map((run) => worsen(run, dice)))).verdict]++;
  });
  const runCounts = releases.map(({ candidate }) => candidate.length).sort((x, y) => x - y);
  return {
    candidates: releases.length,
    'median runs': runCounts[runCounts.length >> 1] ?? 0,
    ...unchanged,
    regressions: Math.ceil(releases.length / step) || 0,
    ...Object.fromEntries(
      regressions.map(({ name, verdicts }) => [name, `${verdicts.fail} fail, ${verdicts.pass} pass`]),
    ),
  };
}

const fingerprintsOf = (path: string): Fingerprint[] =>
  readRecorded([path])
    .map((trace) => fingerprintTrace(trace, Infinity))
    .sort((x, y) => x.started_at - y.started_at);

if (paths.length === 0) console.log('Name files of steady traffic to measure on, as gzipped JSON Lines.');
else {
  const agents = paths.flatMap((path) => [...groupBy(fingerprintsOf(path), (run) => run.agent).values()]);
  const rows = sizes.flatMap((units) =>
    Object.entries(ROLLOUTS).flatMap(([rollout, cut]) => {
      const dice = new Dice(units);
      const releases = agents.flatMap((runs) => cut(runs, units, dice));
      return [
        { units, rollout, ids: true, ...measure(releases, (runs) => runs) },
        { units, rollout, ids: false, ...measure(releases, withoutIds) },
      ];
    }),
  );
  console.table(rows);
}
