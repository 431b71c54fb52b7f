import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { upgradeWatch } from '../src/index.js';
import { unpackPlain } from '../src/watch/packing.js';
import { LOOPING, Platform, RELEASE, traffic } from './watched.js';

// Watches as format version 1 stored them, each with the number of runs that it had been sent.
const STORED = JSON.parse(gunzipSync(readFileSync(`${__dirname}/fixtures/watches-version-1.json.gz`)).toString());
const BAD_RELEASE = { ...LOOPING, ...RELEASE };

function upgraded(name) {
  const [platform, next] = [new Platform(), traffic(72)];
  next(STORED[name].runs);
  platform.json = JSON.stringify(upgradeWatch(STORED[name].state, (run) => run));
  return { platform, next };
}

const course = ({ episodes }) => episodes.map(({ ordinal, resolution }) => [ordinal, resolution?.reason ?? 'open']);

test('a stable agent needs no new baseline, and its next change is caught', () => {
  const { platform, next } = upgraded('stable');
  expect(platform.send([]).status).toBe('stable');
  expect(platform.send(next(20, BAD_RELEASE)).status).toBe('drift');
  expect(platform.episodes).toMatchObject([{ ordinal: 1, onset: { run_id: 'r500' }, baseline: { runs: 500 } }]);
});

test.each([
  ['justOpened', BAD_RELEASE],
  ['longOpen', BAD_RELEASE],
  ['runaways', (chance) => (chance < 0.05 ? { extraSearches: 40 } : {})],
])('an open episode stays the same episode, and can recover: %s', (name, habits) => {
  const { platform, next } = upgraded(name);
  const { onset, opened } = STORED[name].state.outcome.open;
  expect(platform.send([]).status).toBe('drift');
  expect(platform.send(next(600, habits)).status).toBe('drift');
  expect(platform.episodes).toMatchObject([{ ordinal: 1, onset, opened_run_id: opened.run_id, resolution: null }]);
  platform.send(next(600));
  expect(course(platform)).toEqual([[1, 'recovered']]);
});

test('an accepted change stays normal, and so does going back from it', () => {
  const { platform, next } = upgraded('accepted');
  platform.send([...next(300, BAD_RELEASE), ...next(300)]);
  expect(platform.episodes).toEqual([]);
  platform.send(next(60, { slowdown: 3 }));
  expect(course(platform)).toEqual([[2, 'open']]);
});

test('a pin stands', () => {
  const { platform, next } = upgraded('pinned');
  expect(platform.send(next(300))).toMatchObject({ status: 'stable', baseline: { pinned: true } });
  platform.send(next(60, BAD_RELEASE));
  expect(platform.episodes).toMatchObject([{ baseline: { runs: 200 } }]);
});

test('every run that it held goes through the given upgrade', () => {
  const state = upgradeWatch(STORED.stable.state, (run) => ({ ...run, user_id: run.metadata.user_id }));
  const runs = unpackPlain(state.detector.history.recent);
  expect(runs.map(({ run_id, user_id }) => [run_id, user_id])).toEqual(
    Array.from({ length: 500 }, (_, at) => [`r${at}`, 'u1']),
  );
});

test('a watch from a newer release is refused, not misread', () => {
  expect(() => upgradeWatch({ version: 99 }, (run) => run)).toThrow('format 99 by a newer release');
});
