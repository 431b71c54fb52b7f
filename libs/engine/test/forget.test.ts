import { forgetRuns, mentionedRuns, pinBaseline } from '../src/index.js';
import { LOOPING, Platform, RELEASE, traffic } from './watched.js';

const JANE = { user_id: 'user-8841', conversation_id: 'chat-77', metadata: { tenant: 'Jane Doe' } };

function drifting() {
  const [platform, next] = [new Platform(), traffic(81)];
  const runs = next(400, (chance) => (chance < 0.03 ? JANE : {}));
  platform.send(runs);
  platform.act(pinBaseline, { runs });
  platform.send([...next(1, { ...LOOPING, ...RELEASE, ...JANE }), ...next(60, { ...LOOPING, ...RELEASE })]);
  return { platform, next };
}

test('a watch names every run that it holds', () => {
  expect(mentionedRuns(JSON.parse(drifting().platform.json))).toHaveLength(461);
});

test("a user's runs lose their ids and metadata everywhere, and the episode goes on", () => {
  const { platform, next } = drifting();
  const isJanes = ({ run_id, user_id }) => user_id === JANE.user_id || run_id === 'r400';
  expect(platform.json).toContain('"r400"');
  platform.json = JSON.stringify(forgetRuns(JSON.parse(platform.json), isJanes));
  expect(platform.json).not.toMatch(/user-8841|chat-77|Jane Doe|"r400"/);
  platform.send(next(100, { ...LOOPING, ...RELEASE }));
  expect(platform.episodes).toMatchObject([{ ordinal: 1, onset: { run_id: '[erased]' }, resolution: null }]);
});
