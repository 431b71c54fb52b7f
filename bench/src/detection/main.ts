import { parseArgs } from 'node:util';
import { watchSettingsSchema } from '@agentdrift/contracts';
import { groupBy } from '@agentdrift/engine';
import { pinnedMeans, rollingWindows, watch } from './detectors.js';
import { type Outcome, outcomesOf } from './outcomes.js';
import { scanSpeed } from './scan-speed.js';
import { calibrationRow, printFalseEpisodes, printTable, qualityRow } from './tables.js';
import { calibrationTrials, qualityTrials } from './trials.js';
import { UNITS } from './units.js';

const { values: options } = parseArgs({
  options: { seeds: { type: 'string', default: '2' }, sensitivity: { type: 'string' }, only: { type: 'string' } },
});
const seeds = options.seeds.split(',').map(Number);
if (!seeds.every(Number.isInteger)) throw new Error('--seeds takes whole numbers, such as 1,2,3');
const sensitivity = watchSettingsSchema.shape.sensitivity.parse(options.sensitivity);

function printQuality(): void {
  const detectors = {
    watch: watch(sensitivity),
    'rolling 50 against 200': rollingWindows,
    'pinned means': pinnedMeans,
  };
  const outcomes = seeds.flatMap(qualityTrials).flatMap((trial) => outcomesOf(trial, detectors));
  const ofWatch = ({ detector }: Outcome): boolean => detector === 'watch';
  for (const [traffic, some] of groupBy(outcomes, ({ traffic }) => traffic)) {
    const { set } = some[0]!.trial;
    const delayUnit = UNITS.find((unit) => unit === set) ?? 'runs';
    printTable(`On ${traffic} (delays in ${delayUnit})`, some, ({ detector }) => detector, qualityRow);
    printTable(`The watch on ${traffic}`, some.filter(ofWatch), ({ trial }) => trial.scenario, qualityRow);
  }
  printFalseEpisodes("The watch's false episodes", outcomes.filter(ofWatch));
}

function printCalibration(): void {
  const detectors = { high: watch('high'), normal: watch('normal'), low: watch('low') };
  const outcomes = seeds.flatMap(calibrationTrials).flatMap((trial) => outcomesOf(trial, detectors));
  const steady = outcomes.filter(({ traffic }) => traffic === 'steady traffic');
  console.log(
    'False episodes per 100,000 calm runs (and their number) at each sensitivity. The budget of normal is 1.',
  );
  printTable('By traffic', outcomes, ({ traffic }) => traffic, calibrationRow);
  printTable('Steady traffic, by condition', steady, ({ trial }) => trial.scenario, calibrationRow);
  printFalseEpisodes(
    `False episodes at ${sensitivity}`,
    outcomes.filter(({ detector }) => detector === sensitivity),
  );
}

function printSpeed(): void {
  const { traces, scan, parseOnly } = scanSpeed(
    qualityTrials(seeds[0]!).filter(({ set }, at) => set === 'steady traffic' && at % 2 === 0),
  );
  for (const clock of ['elapsed', 'cpu'] as const) {
    const share = ((100 * scan[clock]) / parseOnly[clock]).toFixed(1);
    console.log(
      `${traces} traces, by ${clock} time: scan ${Math.round(scan[clock])}/s, parsing only ${Math.round(parseOnly[clock])}/s (${share}%)`,
    );
  }
}

const PARTS: Record<string, () => void> = { quality: printQuality, calibration: printCalibration, speed: printSpeed };

if (options.only !== undefined && !Object.hasOwn(PARTS, options.only))
  throw new Error(`--only takes one of ${Object.keys(PARTS).join(', ')}`);
for (const part of options.only === undefined ? Object.keys(PARTS) : [options.only]) PARTS[part]!();
