import { forgetRuns, mentionedRuns } from '../src/index.js';

const where = { source: 'metadata', field: 'tenant', value: 'acme', summary: 'tenant acme' };
const summary = 'Cost rose, as more of the traffic came from tenant acme.';
const explanation = {
  summary,
  where,
  onset: { run_id: '1' },
  how: { typical_after: ['1', '2'] },
  changes: [{ to: '1' }],
};
const notice = { summary, explanation };

it('forgets a run where it is cited, and not a version that is spelt the same', () => {
  expect(mentionedRuns(notice)).toEqual(['1', '2']);
  expect(forgetRuns(notice, { hasRun: (id) => id === '1' })).toEqual({
    summary,
    explanation: { ...explanation, onset: { run_id: '[erased]' }, how: { typical_after: ['2'] } },
  });
});

it('forgets a segment, also in the sentences that name it', () => {
  const forgotten = forgetRuns(notice, { hasRun: () => false, metadata: { key: 'tenant', value: 'acme' } });
  expect(JSON.stringify(forgotten)).not.toContain('acme');
  expect(forgotten.summary).toMatch(/from tenant \[erased\]\.$/);
});
