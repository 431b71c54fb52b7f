import fc from 'fast-check';
import { formatValue, judgeDimensions, pinBaseline, signalNamed, summarise } from '../src/index.js';
import { runOf } from './sample-runs.js';
import { LOOPING, numberOf, Platform, RELEASE, scan, traffic } from './watched.js';

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const shareOf = (runs, has) => mean(runs.map((run) => Number(has(run))));

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const DIVISORS = { step: 'steps', 'LLM call': 'llm_calls', 'output token': 'output_tokens' };

/** What a finding's sentence claims to have measured, worked out from the runs. */
function measured({ signal, subject, summary }, runs) {
  if (signal === 'tool_use') return shareOf(runs, ({ trajectory }) => trajectory.includes(subject));
  if (signal === 'model') return shareOf(runs, ({ models }) => models.includes(subject));
  if (signal === 'transition')
    return shareOf(runs, ({ trajectory }) => ` START → ${trajectory.join(' → ')} → END `.includes(` ${subject} `));
  const divisor = DIVISORS[/ per (step|LLM call|output token) /.exec(summary)?.[1]];
  const values = runs.map((run) => signalNamed(signal).read(run) / (divisor ? run[divisor] : 1));
  return summary.startsWith('Median') ? median(values) : mean(values);
}

function expectTrue({ findings, explanation }, before, after) {
  expect(findings.length).toBeGreaterThan(0);
  for (const finding of findings) {
    const [was, is] = [measured(finding, before), measured(finding, after)];
    expect([finding.baseline, finding.current]).toEqual([expect.closeTo(was, 3), expect.closeTo(is, 3)]);
    expect(finding.evidence).toMatchObject({ baseline_runs: before.length, current_runs: after.length });
    const unit = signalNamed(finding.signal)?.unit ?? 'share';
    const [from, to] = [was, is].map((value) => formatValue(value, unit));
    expect(finding.summary).toContain(finding.summary.includes(' is new') ? `in ${to} of` : `from ${from} to ${to}`);
  }
  const [, from, ...shares] = /steps of (\d+) or more rose from (\S+) to (\S+%)/.exec(explanation.how.summary) ?? [];
  const inTail = (runs) =>
    formatValue(
      shareOf(runs, ({ steps }) => steps >= Number(from)),
      'share',
    );
  expect(shares).toEqual(from ? [inTail(before), inTail(after)] : []);
}

test('every number in an episode is true of the runs on either side of its onset', () => {
  const change = fc.constantFrom(
    () => LOOPING,
    () => ({ slowdown: 3, failures: 0.4 }),
    (chance) => (chance < 0.3 ? { lastTool: 'send_email', models: ['large'] } : {}),
    (chance) => (chance < 0.08 ? { extraSearches: 40 } : {}),
  );
  fc.assert(
    fc.property(fc.nat(1000), change, fc.boolean(), (seed, habits, hasIds) => {
      const next = traffic(seed);
      const runs = [...next(500), ...next(400, habits)].map((run, at) => ({
        ...run,
        conversation_id: hasIds ? `c${Math.floor(at / 5)}` : null,
      }));
      const [episode] = scan(runs).episodes;
      const onset = numberOf(episode.onset.run_id);
      expectTrue(episode, runs.slice(0, onset), runs.slice(onset));
    }),
    { seed: 5, numRuns: 16 },
  );
});

test('a constant is not its own tail', () => {
  const next = traffic(101);
  const withSteps =
    (steps) =>
    ({ run_id, started_at }) =>
      runOf(Array(steps).fill('llm'), { run_id, started_at });
  const runs = [...next(300).map(withSteps(3)), ...next(60).map(withSteps(9))];
  const [episode] = scan(runs).episodes;
  expectTrue(episode, runs.slice(0, 300), runs.slice(300));
  expect(episode.explanation.summary).toMatch(/steps rose from 3 to 9 \(\+200%\)/);
  expect(episode.explanation.summary).not.toContain('or more');
});

test("a canary's sentence says whose figures it gives, and its tables are about the same runs", () => {
  const next = traffic(102);
  const runs = [...next(600), ...next(500, (chance) => (chance < 0.08 ? { slowdown: 3, ...RELEASE } : {}))];
  const [episode] = scan(runs).episodes;
  const onset = numberOf(episode.onset.run_id);
  const canary = runs.filter(({ versions }) => versions.prompt_version === '18');
  expectTrue(episode, runs.slice(0, onset), canary);
  const share = formatValue(canary.length / (runs.length - onset), 'share');
  expect(episode.explanation.summary).toContain(`in the ${share} of runs on prompt_version 18, latency rose`);
  expect(episode.current).toEqual(summarise(canary));
});

test("with a pin, the sentence is about the episode's runs and not about the trailing hour", () => {
  const thresholds = { warn_threshold: 0.25, drift_threshold: 0.5, noise_guard: true };
  const [next, platform] = [traffic(103), new Platform(thresholds)];
  const pinned = next(400);
  platform.send(pinned);
  platform.act(pinBaseline, { runs: pinned });
  const later = [...next(200, { slowdown: 3 }), ...next(60, { slowdown: 3.6 })];
  platform.send(later, judgeDimensions(summarise(pinned), summarise(later.slice(-60)), thresholds));
  const [episode] = platform.episodes;
  expectTrue(episode, pinned, later.slice(numberOf(episode.onset.run_id) - pinned.length));
});
