import { matchesPattern, route } from '@agentdrift/contracts';
import fc from 'fast-check';
import { changeKinds, includesChange } from '../src/incidents/grouping.js';
import { applyVerdict } from '../src/incidents/lifecycle.js';
import { endNotice } from '../src/incidents/notices.js';
import { review } from '../src/incidents/review.js';
import { ended, episode, MINUTE, verdict } from './fixtures.js';

const AGENT = { id: 1, monitored: true, live: true };
const USUAL = {
  realertMs: 60 * MINUTE,
  maxAlerts: 3,
  groupGraceMs: 4 * MINUTE,
  quietEnvironments: ['staging'],
  recipients: [{ id: 1, grouped: false }],
};
const GROUPED = { recipients: [{ id: 1, grouped: true }] };

/** Plays `{minute: {verdict?, ...circumstances}}` for a day, reviewing only when asked to, and tells what was sent. */
function play(script, agent = AGENT) {
  const sent = [];
  let [open, circumstances] = [[], USUAL];
  for (let minute = 0; minute < 1440; minute++) {
    const now = minute * MINUTE;
    const { verdict: fields, ...changes } = script[minute] ?? {};
    circumstances = { ...circumstances, ...changes, now };
    if (fields) {
      const { ended: endings, current } = applyVerdict(
        open.map(({ incident }) => incident),
        verdict(fields),
        agent,
      );
      for (const { incident, reason } of endings) if (incident.told.length > 0) sent.push(`${minute} ${reason}`);
      open = current.map((incident) => ({ incident, reviewAt: now }));
    }
    const silence =
      circumstances.silentUntil > minute
        ? { id: 's', ends_at: new Date(circumstances.silentUntil * MINUTE).toISOString() }
        : undefined;
    open = open.map((before) => {
      if (before.reviewAt > now && !script[minute]) return before;
      const after = review(before.incident, { ...circumstances, silence });
      for (const { cause, count, quiet } of after.alerts)
        sent.push(`${minute} ${cause} ${count} ${silence ? 'silenced' : (quiet ?? 'page')}`);
      return after;
    });
  }
  return sent;
}

const finding = (category, severity, fields) => ({
  category,
  severity,
  direction: 'worse',
  baseline: 1,
  current: 2,
  ...fields,
});

const opens = (fields) => ({ verdict: { episode: episode(1, fields) } });

describe('an incident', () => {
  it('repeats at its cadence up to the cap, and the next episode counts afresh', () =>
    expect(
      play({
        0: opens(),
        7: opens({ severity: 'low' }),
        500: { verdict: { ended: [ended(1, 'recovered')] } },
        1400: { verdict: { episode: episode(2) } },
      }),
    ).toEqual(['0 opened 1 page', '60 reminder 2 page', '120 reminder 3 page', '500 recovered', '1400 opened 1 page']));

  it('has no cap at 0', () => expect(play({ 0: { ...opens(), maxAlerts: 0 } })).toHaveLength(24));

  it('is carried on by a superseding episode, and ended by any other resolution', () =>
    expect(
      play({
        0: { ...opens(), maxAlerts: 1 },
        10: { verdict: { episode: episode(2), ended: [ended(1, 'superseded')] } },
        20: { verdict: { episode: episode(4), ended: [ended(2, 'superseded'), ended(3, 'accepted')] } },
      }),
    ).toEqual(['0 opened 1 page', '10 superseded 1 page', '20 accepted', '20 opened 1 page']));

  it('does not open for a past episode until that is seen live', () =>
    expect(play({ 0: { ...opens({ past: true }), maxAlerts: 1 }, 90: opens() })).toEqual(['90 opened 1 page']));

  it.each([
    ['intended', { intended: true }],
    ['improvement', { improvement_only: true }],
  ])('pages once it is no longer %s, even past the cap, and only once', (reason, fields) =>
    expect(play({ 0: { ...opens(fields), maxAlerts: 1 }, 300: opens(), 310: opens(fields), 320: opens() })).toEqual([
      `0 opened 1 ${reason}`,
      '300 escalated 1 page',
    ]),
  );

  it('does not page for staging', () =>
    expect(play({ 0: { verdict: { environment: 'Staging', episode: episode(1) }, maxAlerts: 1 } })).toEqual([
      '0 opened 1 environment',
    ]));

  it('uses up none of its cap under a silence', () =>
    expect(play({ 0: { ...opens(), silentUntil: 603, maxAlerts: 2 } })).toEqual([
      '0 opened 1 silenced',
      '603 opened 1 page',
      '663 reminder 2 page',
    ]));

  it('sends nothing if it opens and ends within a silence', () =>
    expect(play({ 0: { ...opens(), silentUntil: 60 }, 30: { verdict: { ended: [ended(1, 'recovered')] } } })).toEqual([
      '0 opened 1 silenced',
    ]));

  it('pages when the page that it was grouped under is gone, even past the cap', () =>
    expect(play({ 0: { ...opens(), ...GROUPED, maxAlerts: 1 }, 200: { recipients: USUAL.recipients } })).toEqual([
      '0 opened 1 grouped',
      '204 escalated 1 page',
    ]));

  it('does not page when it recovers just after the one that paged for it', () =>
    expect(
      play({
        0: { ...opens(), ...GROUPED },
        20: { recipients: USUAL.recipients },
        21: opens(),
        22: { verdict: { ended: [ended(1, 'recovered')] } },
      }),
    ).toEqual(['0 opened 1 grouped', '22 recovered']));

  it('pages with no grace once it is worse than what its group held back', () =>
    expect(
      play({
        0: { ...opens({ findings: [finding('latency', 'low')] }), ...GROUPED, maxAlerts: 1 },
        20: { ...opens({ findings: [finding('latency', 'high')] }), recipients: USUAL.recipients },
      }),
    ).toEqual(['0 opened 1 grouped', '20 escalated 1 page']));

  it('remembers what it paged for, and not what it became without a page', () => {
    const reviewed = (open, severity) => {
      const shown = verdict(opens({ findings: [finding('latency', severity)] }).verdict);
      return review(applyVerdict(open, shown, AGENT).current[0], { ...USUAL, now: 0 }).incident;
    };
    expect(reviewed([reviewed([], 'low')], 'high').told).toMatchObject([{ change: { 'latency worse up': 'low' } }]);
  });

  it('gives way to "no runs" when the agent falls silent', () =>
    expect(
      play({
        0: { ...opens(), maxAlerts: 1 },
        20: { verdict: { status: 'unknown', silent_since: 'then', ended: [ended(1, 'no_data')] } },
        40: { verdict: {} },
      }),
    ).toEqual(['0 opened 1 page', '20 no_data', '20 opened 1 page', '40 resumed']));

  it('tells once of missing signals, unless they are missing in imported history', () => {
    const script = { 0: { verdict: { missing: ['cost_usd'] } } };
    expect(play(script)).toEqual(['0 opened 1 informational']);
    expect(play(script, { ...AGENT, live: false })).toEqual([]);
  });

  it.each(['no_data', 'monitoring_off', 'unpinned', 'erased', 'integration_removed'])(
    'never words %s as a recovery',
    (reason) => {
      const [incident] = applyVerdict([], verdict({ episode: episode(1) }), AGENT).current;
      const { title, summary } = endNotice({ incident, reason }, verdict(), true, { now: 0, publicUrl: '' });
      expect(title + summary).not.toMatch(/recover|resolved|back|normal/i);
    },
  );

  it('always pages in the end, whatever held it back before', () => {
    const step = fc.oneof(
      fc.record({ intended: fc.boolean(), improvement_only: fc.boolean() }).map(opens),
      fc.record({ silentUntil: fc.nat(1000), maxAlerts: fc.nat(3) }),
      fc.constantFrom(GROUPED, { recipients: [] }),
    );
    const paging = fc.property(fc.array(fc.tuple(fc.nat(999), step)), (steps) => {
      const script = { ...Object.fromEntries(steps), 1000: { ...opens(), recipients: USUAL.recipients } };
      expect(play(script)).toContainEqual(expect.stringMatching(/ page$/));
    });
    fc.assert(paging, { seed: 1, numRuns: 50 });
  });
});

describe('a page stands for another', () => {
  const steps = (current) => finding('trajectory', 'high', { direction: 'changed', current });
  const [slow, failing] = [finding('latency', 'high'), finding('error', 'high')];
  const cheaper = finding('cost', 'high', { direction: 'better', current: 0 });

  it.each([
    ['of the same kind', [slow], [slow], true],
    ['that is milder', [slow, failing], [finding('latency', 'low')], true],
    ['that only adds an improvement', [slow], [slow, cheaper], true],
    ['that is more severe', [finding('latency', 'low')], [slow], false],
    ['that is more severe in one kind', [slow, finding('error', 'low')], [failing], false],
    ['of another kind', [slow], [failing], false],
    ['that adds a kind', [slow], [slow, finding('error', 'low')], false],
    ['that moves the other way', [steps(2)], [steps(0)], false],
  ])('%s: %#', (_, paged, held, expected) =>
    expect(includesChange(changeKinds({ findings: paged }), changeKinds({ findings: held }))).toBe(expected),
  );
});

describe('routing', () => {
  const integrations = ['pager', 'chat', 'mail', 'gone'].map((name) => ({ name, disabled: name === 'gone' }));
  const routes = [
    { agent: 'billing-*', environment: 'production', min_severity: 'medium', integrations: ['pager'] },
    { agent: '*-eu', environment: '*', min_severity: 'low', integrations: ['chat'] },
  ];

  it.each([
    [routes, ['mail'], 'billing-eu', 'high', ['mail']],
    [routes, [], 'billing-eu', 'high', ['pager', 'chat']],
    [routes, ['gone'], 'billing-us', 'medium', ['pager']],
    [routes, [], 'billing-us', 'low', ['mail']],
    [[], [], 'any', 'low', ['pager', 'chat', 'mail']],
  ])('case %#', (given, own, agent, severity, expected) => {
    const chosen = route({ integrations, routes: given }, own, { agent, environment: 'production', severity });
    expect(chosen.map(({ name }) => name)).toEqual(expected);
  });

  it('matches patterns as a regular expression would', () => {
    const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    const agrees = fc.property(text('a', '.', '*'), text('a', '.'), (pattern, name) => {
      const expression = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
      expect(matchesPattern(pattern, name)).toBe(expression.test(name));
    });
    fc.assert(agrees, { seed: 1, numRuns: 1000 });
  });
});
