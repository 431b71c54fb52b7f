import { watch } from '../src/detection/detectors.js';
import { figuresOf } from '../src/detection/figures.js';
import { outcomesOf } from '../src/detection/outcomes.js';
import { TrialList } from '../src/detection/trials.js';
import { UNITS } from '../src/detection/units.js';

const SEED = 1;
const CALM_RUNS_PER_AGENT = 2500;
const CHANGES = ['tools 3 times slower', 'fallback model in 20%', 'self-check step'];

// With ids, the budget allows 0.14 false episodes in these 14,000 calm runs, so two would be a 1 in 100 chance. With no
// ids the watch is far over the budget while it learns how a new agent wanders, and these streams are short: that bound
// only keeps it from getting worse. Delays are in units.
const BOUNDS = [
  { ids: 'with ids', mostFalseEpisodes: 1, longestDelay: 50 },
  { ids: 'ids removed', mostFalseEpisodes: 20, longestDelay: 100 },
];

describe.each(UNITS)('the watch on simulated %s', (unit) => {
  let outcomes;
  beforeAll(() => {
    const list = new TrialList(SEED);
    list.addCalmUnits(unit, CALM_RUNS_PER_AGENT);
    list.addChangesInUnits(unit, CHANGES);
    outcomes = list.trials.flatMap((trial) => outcomesOf(trial, { watch: watch('normal') }));
  });

  describe.each(BOUNDS)('$ids', ({ ids, mostFalseEpisodes, longestDelay }) => {
    const own = () => outcomes.filter(({ traffic }) => traffic === `${unit}, ${ids}`);

    test(`false episodes number at most ${mostFalseEpisodes}`, () => {
      const { calmRuns, falseAlarms } = figuresOf(own());
      expect(calmRuns).toBeGreaterThan(13_000);
      expect(falseAlarms).toBeLessThanOrEqual(mostFalseEpisodes);
    });

    test.each(CHANGES)(`"%s" is caught within ${longestDelay} ${unit}`, (scenario) => {
      const { medianDelay } = figuresOf(own().filter(({ trial }) => trial.scenario === scenario));
      expect(medianDelay).toBeLessThanOrEqual(longestDelay);
    });
  });
});
