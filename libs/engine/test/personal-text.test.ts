import { isLabel } from '@agentdrift/contracts';
import { eraseFromNotice, FREE_TEXT, mentionsIn, reportWindows } from '../src/index.js';
import { researchAgent } from './sample-runs.js';

it.each([
  ['tenant', 'acme', true],
  ['tenant', 'Acme Holdings Inc.', true],
  ['plan', 'free trial', true],
  ['region', '東京', true],
  ['request', '0b9e6c1e-7c1f-4f5e-9d53-2f1f0c7a4c11', true],
  ['has_question', 'true', true],
  ['context', 'checkout', true],
  ['topic', 'reset my password', false],
  ['topic', 'I have HIV', false],
  ['topic', 'Why?', false],
  ['topic', '我的订单为什么还没有到', false],
  ['topic', 'one\ntwo', false],
  ['owner', 'ada@example.com', false],
  ['page', '/search?q=divorce', false],
  ['userQuery', 'diabetes', false],
  ['customer_name', 'Jane Doe', false],
  ['Where do you live?', 'Oslo', false],
])('%s = %j is a label: %s', (key, value, expected) => {
  expect(isLabel(key, value)).toBe(expected);
});

describe('the segment that holds a change', () => {
  /** A third of the runs have the metadata, are spread over this many users, and become slow. */
  function explanation(metadata, users) {
    const runs = researchAgent(5);
    const traffic = (slowdown) => (chance) => (chance < 0.33 ? { metadata, slowdown } : {});
    const all = [...runs(200, traffic(1)), ...runs(100, traffic(4))].map((run, at) => ({
      ...run,
      user_id: Object.keys(run.metadata).length > 0 ? `theirs-${at % users}` : `other-${at}`,
    }));
    return reportWindows(all, { window: 100 }).explanation;
  }

  it('is named if it is a short label of many users, before one that is not', () => {
    expect(explanation({ note: 'Where is it?', tenant: 'acme' }, 30).where).toMatchObject({ value: 'acme' });
  });

  it.each([
    [{ question: 'Where is my parcel?' }, 30],
    [{ question: '[hash:0123456789abcdef01234567]' }, 30],
    [{ link: 'x'.repeat(41) }, 30],
    [{ tenant: 'jdoe' }, 9],
    [{ userId: 'grace' }, 30],
    [{ owner: 'theirs-1' }, 30],
  ])('is withheld if it is %j, of %d users', (metadata, users) => {
    const [[field, value]] = Object.entries(metadata);
    const explained = explanation(metadata, users);
    expect(explained.where).toMatchObject({ field, value: '[withheld]' });
    expect(JSON.stringify(explained)).not.toContain(value);
  });
});

describe('erasing from a notice', () => {
  const summary = 'Cost rose with prompt_version 1 → jane, as more of the traffic came from tenant 1.';
  const explanation = {
    summary,
    where: { source: 'metadata', field: 'tenant', value: '1', summary: 'tenant 1' },
    onset: { run_id: '1' },
    how: { typical_before: [], typical_after: ['1', '2'] },
    changes: [{ field: 'prompt_version', from: '1', to: 'jane' }],
  };
  const notice = { summary, explanation, details: { last_run_id: '1' } };
  const nothing = { hasRun: () => false, hasLabel: () => false };

  it('removes a run where it is cited, and nothing else that is spelt or named like it', () => {
    expect(mentionsIn([notice], eraseFromNotice).runIds).toEqual(['1', '2']);
    expect(eraseFromNotice(notice, { ...nothing, hasRun: (id) => id === '1' })).toEqual({
      ...notice,
      explanation: { ...explanation, onset: { run_id: '[erased]' }, how: { typical_before: [], typical_after: ['2'] } },
    });
  });

  it('removes a segment and a version, also from the sentences', () => {
    const hasLabel = ({ source, value }) => source === 'metadata' || value === 'jane';
    const sentence = 'Cost rose with prompt_version 1 → [erased], as more of the traffic came from tenant [erased].';
    expect(eraseFromNotice(notice, { ...nothing, hasLabel })).toMatchObject({
      summary: sentence,
      explanation: { summary: sentence, where: null, changes: [{ from: '1', to: '[erased]' }] },
    });
  });

  it('withholds free text, and keeps a label', () => {
    expect(eraseFromNotice(notice, FREE_TEXT)).toEqual(notice);
    const asking = JSON.parse(JSON.stringify(notice).replaceAll('tenant 1', 'tenant Why me?'));
    asking.explanation.where.value = 'Why me?';
    expect(JSON.stringify(eraseFromNotice(asking, FREE_TEXT))).not.toContain('Why me?');
  });
});
