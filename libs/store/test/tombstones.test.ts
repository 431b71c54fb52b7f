import { Tombstones } from '../src/privacy/tombstones.js';

const ERASED_AT = 1000;
const of = (subject) => new Tombstones([{ subject, before: ERASED_AT }]);
const run = { run_id: 'r-1', agent: 'billing', started_at: 500, metadata: { user: 42 } };
const user = { kind: 'metadata', key: 'user', value: '42' };

it.each([
  [{ kind: 'run', run_id: 'r-1' }, 2000, 2000, true],
  [{ kind: 'run', run_id: 'r-10' }, 500, 500, false],
  [{ kind: 'agent', agent: 'billing' }, 500, 900, true],
  [{ kind: 'agent', agent: 'billing' }, 500, 2000, false],
  [{ kind: 'agent', agent: 'other' }, 500, 900, false],
  [{ kind: 'project', project: 'p' }, 500, 900, true],
  [{ kind: 'project', project: 'p' }, 500, 2000, false],
  [user, 500, 2000, true],
  [user, 1500, 2000, false],
  [{ ...user, key: 'constructor' }, 500, 900, false],
])('%j, for a run that started at %d and came at %d: %s', (subject, started_at, receivedAt, expected) => {
  expect(of(subject).covers({ ...run, started_at }, receivedAt)).toBe(expected);
});

it('knows an unreadable message by whole words, however JSON spells them', () => {
  const covers = (subject, text) => of(subject).coversMessage(Buffer.from(text), 0);
  expect(covers(user, '{"user": 42,')).toBe(true);
  expect(covers(user, '{"user": 421,')).toBe(false);
  expect(covers({ ...user, value: 'zoë' }, String.raw`{"user": "zo\u00eb"`)).toBe(true);
});
