import { isoTime, settingsOf } from '@agentdrift/contracts';
import { fingerprintTrace } from '@agentdrift/traces';
import { withTraffic } from '../src/looks/traffic.js';
import { judgeArrivals, markIdle, markSilent, stopWatching } from '../src/watch/decisions.js';

const START = Date.UTC(2026, 0, 1);
const NOTHING = { new: [], revised: [] };

function arrivalsOf(from, count) {
  const times = Array.from({ length: count }, (_, at) => START + (from + at) * 1000);
  const runs = times.map((time) => fingerprintTrace({ run_id: `r${time}`, agent: 'support', versions: {} }, time));
  return { new: runs, revised: [], newRuns: count, receivedAt: times };
}

/** Its environment is frozen, so that a decision that changed it in place would throw. */
const watchOf = (environment, state) => ({
  environment: Object.freeze(environment),
  state,
  settings: settingsOf({ settings: {} }),
  now: START + 600_000,
});
const after = ({ environment }, { look, judgement }) => watchOf({ ...environment, judgement }, look.state);

function withRuns({ environment, state }, arrivals) {
  const watch = watchOf(withTraffic(environment, arrivals), state);
  return after(watch, judgeArrivals(watch, arrivals, Infinity));
}

const stable = withRuns(watchOf({ runs: 0, upload_pause_ms: 0, judgement: null }, null), arrivalsOf(0, 200));
const since = isoTime(START + 199_000);

it.each([
  ['silent', markSilent],
  ['idle', markIdle],
])('keeps an environment %s through looks with no runs, until a newer run', (_, mark) => {
  expect(stable.environment).toMatchObject({ runs: 200, live: true, judgement: { status: 'stable' } });
  const quiet = after(stable, mark(stable, since));
  expect(judgeArrivals(quiet, NOTHING, Infinity).judgement).toMatchObject({ status: 'unknown', silent_since: since });
  expect(withRuns(quiet, arrivalsOf(200, 1)).environment.judgement).toMatchObject({
    status: 'stable',
    silent_since: null,
  });
});

it('shows neither a status nor a silence once monitoring is off', () => {
  const { judgement } = stopWatching(after(stable, markIdle(stable, since)));
  expect(judgement).toMatchObject({ status: 'unknown', silent_since: null });
  expect(judgement.idle).toBeUndefined();
});
