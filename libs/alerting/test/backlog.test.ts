import { applyVerdict } from '../src/incidents/lifecycle.js';
import { ended, episode, verdict } from './fixtures.js';

const AGENT = { id: 1, monitored: true, live: true };
const [OPEN] = applyVerdict([], verdict({ episode: episode(1) }), AGENT).current;

function effects(open, fields, facts = {}) {
  const { ended: endings, over, current } = applyVerdict(open, verdict(fields), { ...AGENT, ...facts });
  const ordinals = (list) => list.map(({ incident }) => incident.verdict.episode.ordinal);
  return { ends: ordinals(endings), over: ordinals(over), shows: current.map(({ kind }) => kind) };
}

it('tells of each episode that ended unannounced, and once of those that superseded each other', () => {
  const fields = { ended: [ended(1, 'recovered'), ended(2, 'superseded'), ended(3, 'recovered')], episode: episode(4) };
  expect(effects([], fields)).toEqual({ ends: [], over: [1, 3], shows: ['drift'] });
  expect(effects([OPEN], fields)).toEqual({ ends: [1], over: [3], shows: ['drift'] });
});

it('neither opens nor ends an incident for an episode that may end in the rest of a backlog', () => {
  const fields = { ended: [ended(1, 'superseded')], episode: episode(2), backlog: true };
  for (const open of [[], [OPEN]]) expect(effects(open, fields)).toEqual({ ends: [], over: [], shows: [] });
});

it('opens nothing for a silence that has ended meanwhile, or for an idle agent', () => {
  const silent = { silent_since: new Date(0).toISOString() };
  expect([
    effects([], silent).shows,
    effects([], silent, { outdated: ['silence'] }).shows,
    effects([], { ...silent, idle: true }).shows,
  ]).toEqual([['silence'], [], []]);
});
