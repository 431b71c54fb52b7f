import { chiSquaredTail, studentTwoSided } from '../src/stats/distributions.js';
import { jensenShannon, twoMixes } from '../src/stats/divergence.js';
import { fisherExact, student, twoMeans, twoProportions, welch } from '../src/stats/two-sample.js';

// The expected values come from SciPy 1.17.1. Each test names the function.
const expectNear = (actual, expected) => expect(actual / expected).toBeCloseTo(1, 6);

test.each([
  [0.5, 1, 0.47950012218695337],
  [9, 1, 0.0026997960632601883],
  [3.2, 7.5, 0.8965569460733172],
  [40, 12.3, 8.787914269537798e-5],
  [900, 700, 4.227616740898035e-7],
  [2008.443528946292, 2103.508172602768, 0.9302985325839417],
  [200, 2, 3.7200759760208177e-44],
])('chi2.sf(%f, %f)', (statistic, degrees, p) => expectNear(chiSquaredTail(statistic, degrees), p));

test.each([
  [0.3, 5, 0.7762490422632745],
  [3, 1, 0.20483276469913345],
  [3, 17.4, 0.007900933394282394],
  [12, 60, 1.378632264181775e-17],
  [2.5, 1e6, 0.012419489502163254],
])('2 * t.sf(%f, %f)', (t, degrees, p) => expectNear(studentTwoSided(t, degrees), p));

const moments = ([n, mean, variance]: number[]) => ({ n: n!, mean: mean!, variance: variance! });

test.each([
  [[200, 5.1, 2.3], [50, 6.4, 9.1], 2.9553088043720535, 0.00458205639974302, 2.3822949532007875e-5],
  [[20, 1200, 90000], [10, 800, 2500], -5.803810000880093, 9.180981887911478e-6, 0.000279198152645933],
])('ttest_ind_from_stats(%j, %j)', (first, second, statistic, welchP, studentP) => {
  const [a, b] = [moments(first), moments(second)];
  expectNear(welch(a, b).statistic, statistic);
  expectNear(welch(a, b).p, welchP);
  expectNear(student(a, b).p, studentP);
  expectNear(twoMeans(a, b).p, Math.max(welchP, studentP));
});

test('constant samples differ for certain, or not at all', () => {
  expect(twoMeans(moments([20, 3, 0]), moments([10, 4, 0])).p).toBe(0);
  expect(twoMeans(moments([20, 3, 0]), moments([10, 3, 0])).p).toBe(1);
});

test.each([
  [0, 200, 5, 50, 0.00027104407270315016],
  [40, 40, 34, 40, 0.025546605293440734],
  [3, 20, 9, 10, 0.00013399893459863473],
  [10, 200, 0, 50, 0.21904681690771227],
  [5, 20, 5, 20, 1],
  [1990, 2000, 20, 30, 1.583001614466918e-14],
  [30, 1e6, 4, 1e4, 0.00035130923443541775],
])('fisher_exact of %i in %i and %i in %i', (hitsA, runsA, hitsB, runsB, p) => {
  expectNear(fisherExact({ hits: hitsA, n: runsA }, { hits: hitsB, n: runsB }), p);
});

test('chi2_contingency without correction, for two proportions', () => {
  const { statistic, p } = twoProportions({ hits: 300, n: 1000 }, { hits: 190, n: 500 });
  expectNear(statistic, 3.114310369340398);
  expectNear(p, 0.0018437543113409085);
});

test('jensenshannon(base=2) squared', () => {
  expectNear(jensenShannon([0.5, 0.3, 0.2, 0], [0.1, 0.4, 0.2, 0.3]), 0.2601634258935058);
});

test('chi2_contingency, which is the mix statistic when each run makes one call', () => {
  const mix = (runs, shares) => ({ runs, shares, squares: shares });
  expectNear(twoMixes(mix(100, [50, 30, 20]), mix(50, [10, 25, 15])).statistic, 12.564935064935066);
});
