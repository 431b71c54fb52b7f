import { parseArgs } from 'node:util';
import { type Fingerprint, watchSettingsSchema } from '@agentdrift/contracts';
import { formatNumber } from '@agentdrift/engine';
import { decodeTrace, fingerprintTrace, TraceError } from '@agentdrift/traces';
import { type Detector, pinnedMeans, rollingWindows, watch } from './detectors.js';
import { scanSpeed } from './scan-speed.js';
import { simulate } from './simulate.js';
import { figuresOf, type Outcome, type Trial, trialsOf } from './trials.js';

const { values: options } = parseArgs({
  options: { seeds: { type: 'string', default: '2' }, sensitivity: { type: 'string' }, only: { type: 'string' } },
});
const seeds = options.seeds.split(',').map(Number);
if (!seeds.every(Number.isInteger)) throw new Error('--seeds takes whole numbers, such as 1,2,3');
if (![undefined, 'quality', 'speed'].includes(options.only)) throw new Error('--only takes quality or speed');

const DETECTORS: Record<string, Detector> = {
  watch: watch(watchSettingsSchema.shape.sensitivity.parse(options.sensitivity)),
  'rolling 50 against 200': rollingWindows,
  'pinned means': pinnedMeans,
};

function fingerprintsOf(trial: Trial): Fingerprint[] {
  return Array.from(simulate(trial), (sent) => {
    const trace = decodeTrace(sent);
    if (trace instanceof TraceError) throw trace;
    return fingerprintTrace(trace, Infinity);
  });
}

const shown = (value: number): string =>
  Number.isNaN(value) ? '' : value === Infinity ? 'never' : formatNumber(value);

function row(outcomes: readonly Outcome[]): Record<string, string> {
  const figures = figuresOf(outcomes);
  return {
    'calm runs': shown(figures.calmRuns),
    'false per 100k': shown((1e5 * figures.falseAlarms) / figures.calmRuns),
    changes: shown(figures.changes),
    caught: shown(figures.caught),
    'median delay': shown(figures.medianDelay),
    'p80 delay': shown(figures.p80Delay),
    'onset error': shown(figures.medianOnsetError),
    repeats: shown(figures.repeats),
    'version right': shown(figures.blamedRightly),
  };
}

function printQuality(): void {
  const outcomes = seeds.flatMap(trialsOf).flatMap((trial) => {
    const runs = fingerprintsOf(trial);
    return Object.entries(DETECTORS).map(([detector, detect]) => ({ trial, detector, alarms: detect(runs) }));
  });
  function print(title: string, some: typeof outcomes, keyOf: (outcome: (typeof outcomes)[number]) => string): void {
    const keys = [...new Set(some.map(keyOf))];
    console.log(title);
    console.table(Object.fromEntries(keys.map((key) => [key, row(some.filter((outcome) => keyOf(outcome) === key))])));
  }
  const steady = outcomes.filter(({ trial }) => trial.set === 'steady traffic');
  print('Steady traffic', steady, ({ detector }) => detector);
  print(
    'Office week',
    outcomes.filter(({ trial }) => trial.set === 'office week'),
    ({ detector }) => detector,
  );
  print(
    'The watch on steady traffic',
    steady.filter(({ detector }) => detector === 'watch'),
    ({ trial }) => trial.scenario,
  );
}

function printSpeed(): void {
  const { traces, scan, parseOnly } = scanSpeed(
    trialsOf(seeds[0]!).filter(({ set }, at) => set === 'steady traffic' && at % 2 === 0),
  );
  for (const clock of ['elapsed', 'cpu'] as const) {
    const share = ((100 * scan[clock]) / parseOnly[clock]).toFixed(1);
    console.log(
      `${traces} traces, by ${clock} time: scan ${Math.round(scan[clock])}/s, parsing only ${Math.round(parseOnly[clock])}/s (${share}%)`,
    );
  }
}

if (options.only !== 'speed') printQuality();
if (options.only !== 'quality') printSpeed();
