import { keyedHash } from '../src/keyed-hash.js';
import { Tombstones } from '../src/tombstones.js';

const ERASED_AT = 1000;
const hash = keyedHash(Buffer.from('key'));
const of = (subject) => new Tombstones([{ subject, before: ERASED_AT }], hash);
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

it.each([
  [{ kind: 'user', user_id: '42' }, { user_id: '42' }, true],
  [{ kind: 'user', user_id: '42' }, { metadata: { userId: 42 } }, true],
  [{ kind: 'user', user_id: '42' }, { spans: [{ metadata: { 'user.id': '42' } }] }, true],
  [{ kind: 'user', user_id: 'a@b.co' }, { user_id: hash('a@b.co') }, true],
  [{ kind: 'user', user_id: '42' }, { conversation_id: '42' }, false],
  [{ kind: 'conversation', conversation_id: 's' }, { metadata: { session_id: 's' } }, true],
  [{ kind: 'conversation', conversation_id: 's' }, { conversation_id: 'c', metadata: { session_id: 's' } }, false],
  [{ kind: 'metadata', key: 'user_id', value: '42' }, { user_id: '42' }, true],
  [{ kind: 'metadata', key: 'question', value: 'Why?' }, { metadata: { question: hash('Why?') } }, true],
])('%j covers %j: %s', (subject, fields, expected) => {
  expect(of(subject).covers({ ...run, ...fields }, 900)).toBe(expected);
});

it('knows an unreadable message by whole words, however JSON spells them', () => {
  const covers = (subject, text) => of(subject).coversMessage(Buffer.from(text), 0);
  expect(covers(user, '{"user": 42,')).toBe(true);
  expect(covers(user, '{"user": 421,')).toBe(false);
  expect(covers({ kind: 'user', user_id: '42' }, '{"userId": 42,')).toBe(true);
  expect(covers({ kind: 'user', user_id: '42' }, '{"steps": 42,')).toBe(false);
  expect(covers({ ...user, value: 'zoë' }, String.raw`{"user": "zo\u00eb"`)).toBe(true);
});
