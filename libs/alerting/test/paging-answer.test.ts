import { HOUR_MS, MINUTE_MS, PAGING_CODES, pagingSchema, settingsOf } from '@agentdrift/contracts';
import { answerPaging } from '../src/paging/paging-answer.js';

const AT = '2026-09-16T09:42:00.000Z';
const set = (settings) => ({ settings: settingsOf({ settings }) });
const integration = (id, name, fields) => ({ id, name, disabled: false, failure: null, ...fields });
const [oncall, chat] = [integration(1, 'oncall'), integration(2, 'chat')];
const routed = (fields) => ({
  routes: [{ agent: '*', environment: '*', min_severity: 'low', integrations: ['oncall'], ...fields }],
});
const silence = (environment) => ({ silences: [{ agent: 'sup*', environment, ends_at: AT, created_by: 'admin' }] });

const traffic = ({ live = true, archived = false, tools = {}, ...judgement } = {}) => ({
  traffic: {
    live,
    archived,
    judgement: { status: 'stable', collected: { runs: 30, needed: 30 }, missing: [], silent_since: null, ...judgement },
    lastHour: { tools: { names: {}, ...tools }, transitions: { names: {} }, models: { names: {} } },
  },
});

const answer = (facts) =>
  pagingSchema.parse(
    answerPaging({
      agent: 'support',
      environment: 'production',
      ...set({}),
      ...traffic(),
      activeEnvironments: ['production'],
      quietEnvironments: ['staging'],
      integrations: [oncall],
      routes: [],
      silences: [],
      releases: [],
      incidents: [],
      maxAlerts: 5,
      lag: { lagMs: 800, behind: false },
      clockOffsetMs: null,
      reusedIds: null,
      deadLetters: 0,
      ...facts,
    }),
  );

// prettier-ignore
const CASES = [
  ['no', 'monitoring_off', set({ monitor: false }), 'Monitoring is off'],
  ['no', 'no_runs', { traffic: undefined }, 'No runs'],
  ['no', 'learning', traffic({ status: 'unknown', collected: { runs: 12, needed: 30 } }), '12 of the 30'],
  ['no', 'history_only', traffic({ live: false }), 'history'],
  ['no', 'sampled', set({ sample_rate: 0 }), 'no run is judged'],
  ['no', 'quiet_environment', { environment: 'Staging' }, 'does not hold for production'],
  ['no', 'silenced', silence('prod*'), 'until 2026-09-16 09:42 UTC, by admin.'],
  ['no', 'no_integration', { integrations: [] }, 'no integration'],
  ['no', 'no_route', routed({ agent: 'billing' }), 'No route matches its alerts.'],
  ['no', 'integration_disabled', { integrations: [{ ...oncall, disabled: true }] }, '"oncall" answered 410'],
  ['no', 'integration_failing', { integrations: [{ ...oncall, failure: 'It answered 400.' }, chat], ...routed() }, 'It answered 400.'],
  ['partly', 'no_route', routed({ min_severity: 'high' }), 'of low and medium severity'],
  ['partly', 'integration_disabled', { integrations: [{ ...oncall, disabled: true }, chat], ...routed() }, 'oncall'],
  ['partly', 'integration_failing', { integrations: [oncall, { ...chat, failure: 'It answered 500.' }] }, '"chat"'],
  ['partly', 'environment_limit', traffic({ archived: true, live: false }), 'gave up its place'],
  ['partly', 'pipeline_behind', { lag: { lagMs: 15 * MINUTE_MS, behind: true } }, '15 min behind'],
  ['partly', 'missing_signals', traffic({ missing: ['cost_usd'] }), 'No longer recorded: Cost.'],
  ['partly', 'reused_ids', { reusedIds: { runs: 1200, last_at: AT } }, '1,200 so far'],
  ['partly', 'environment_limit', { environment: 'other', activeEnvironments: ['other'] }, 'judged together'],
  ['partly', 'name_limit', traffic({ tools: { other: {} } }), 'counted together'],
  ['partly', 'name_limit', traffic({ tools: { names: { '«other»': [] } } }), 'counted together'],
  ['yes', 'environment_limit', { activeEnvironments: ['production', 'other-quiet'] }, '50 quiet environments'],
  ['yes', 'names_folded', traffic({ tools: { names: { 'GET /orders/«id»': [] } } }), '"GET /orders/«id»"'],
  ['yes', 'dead_letters', { deadLetters: 3 }, 'from the last day: 3'],
  ['yes', 'clock_offset', { clockOffsetMs: -5 * HOUR_MS }, '5 h behind'],
  ['yes', 'sampled', set({ sample_rate: 0.1 }), '10% of its runs'],
  ['yes', 'stopped', traffic({ status: 'unknown', silent_since: AT }), 'since 2026-09-16 09:42'],
  ['yes', 'release_announced', { releases: [{ field: 'model', value: 'gpt-5' }] }, 'model gpt-5'],
  ['yes', 'grouped', { incidents: [{ told: [{ recipient: 1, group: { until: null } }] }] }, 'has paged oncall'],
  ['yes', 'reminders_used_up', { incidents: [{ kind: 'drift', told: [], alerted: { count: 5 } }] }, 'of 5'],
];

describe('whether a drift would page', () => {
  it.each(CASES)('is %s with %s', (expected, code, facts, words) =>
    expect(answer(facts)).toMatchObject({
      answer: expected,
      reasons: [{ code, summary: expect.stringContaining(words) }],
    }),
  );

  it('has a case above for every code', () =>
    expect(new Set(CASES.map(([, code]) => code))).toEqual(new Set(PAGING_CODES)));

  it("is yes, whatever befalls other environments and other teams' integrations", () =>
    expect(answer({ ...silence('eu'), ...routed(), integrations: [oncall, { ...chat, failure: 'Down.' }] })).toEqual({
      answer: 'yes',
      summary: 'Yes. A drift in production would page oncall.',
      environment: 'production',
      integrations: ['oncall'],
      reasons: [],
    }));

  it('does not promise every integration an alert that only some get', () =>
    expect(answer({ integrations: [oncall, chat], ...routed({ min_severity: 'high' }) }).summary).toBe(
      'Yes. A drift in production would page chat and oncall, as its severity decides.',
    ));

  it('gives every reason, with those that block first', () => {
    const facts = { ...set({ sample_rate: 0.5 }), ...traffic({ missing: ['cost_usd'] }), ...silence('*') };
    expect(answer(facts).reasons.map(({ code }) => code)).toEqual(['silenced', 'missing_signals', 'sampled']);
  });
});
