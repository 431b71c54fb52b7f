import { askedWaitMs, outcomeOf } from '../src/delivery/outcome.js';
import { applyVerdict } from '../src/incidents/lifecycle.js';
import { alertNotice } from '../src/incidents/notices.js';
import { alertmanagerRequest } from '../src/targets/alertmanager.js';
import { emailMessage } from '../src/targets/email.js';
import { pagerDutyRequest } from '../src/targets/pagerduty.js';
import { slackRequest } from '../src/targets/slack.js';
import { teamsRequest } from '../src/targets/teams.js';
import { episode, MINUTE, verdict } from './fixtures.js';

const TARGET = { url: 'https://target.example/', routing_key: 'key', from: 'a@example.com', to: ['b@example.com'] };
const MARKUP = '<!channel> *bold* [link](https://elsewhere.example) &\r\nBcc: c@example.com';

function noticeAbout(agent, text = agent) {
  const open = episode(1, {
    explanation: { summary: text },
    findings: Array.from({ length: 50 }, () => ({ summary: text })),
  });
  const [incident] = applyVerdict([], verdict({ agent, episode: open }), { id: 1 }).current;
  const alert = { cause: 'opened', count: 1, paged: true };
  return alertNotice(incident, alert, [{ agent }], { now: 0, publicUrl: 'https://drift.example' });
}

describe('a name stays text', () => {
  const notice = noticeAbout(MARKUP);

  it('in Slack', () => {
    const { body } = slackRequest(TARGET, notice);
    const { blocks, mrkdwn } = JSON.parse(body);
    expect([mrkdwn, body.includes('<!channel>')]).toEqual([false, false]);
    expect(blocks.filter(({ text }) => text.type !== 'plain_text').map(({ text }) => text.text)).toEqual([
      expect.stringMatching(/^<https:\/\/drift\.example\/[^<>| ]+\|Open in Agent Drift>$/),
    ]);
  });

  it('in Teams', () => {
    const { body } = JSON.parse(teamsRequest(TARGET, notice).body).attachments[0].content;
    expect(new Set(body.flatMap(({ inlines }) => inlines.map(({ type }) => type)))).toEqual(new Set(['TextRun']));
    expect(body[0].inlines[0].text).toContain('[link](https://elsewhere.example)');
  });

  it('in mail', () => {
    const { subject, text, html } = emailMessage(TARGET, notice);
    for (const part of [subject, text]) expect(part).not.toMatch(/^Bcc/m);
    expect(html).toBeUndefined();
  });
});

it.each(['&', '語', '😀', '"'])("long text of %s keeps to each target's limits", (character) => {
  const notice = noticeAbout(character.repeat(256), character.repeat(5000));
  const [header, ...sections] = JSON.parse(slackRequest(TARGET, notice).body).blocks.map(({ text }) => text.text);
  expect(header.length).toBeLessThanOrEqual(150);
  for (const text of sections) expect(text.length).toBeLessThanOrEqual(3000);
  expect(header.isWellFormed() && !/&(?!amp;)/.test(header)).toBe(true);
  expect(Buffer.byteLength(teamsRequest(TARGET, notice).body)).toBeLessThan(28_000);
  expect(JSON.parse(pagerDutyRequest(TARGET, notice).body).payload.summary.length).toBeLessThanOrEqual(1024);
});

it.each(['', '/', '/api/v2/alerts'])("Alertmanager's URL may end in '%s'", (ending) =>
  expect(alertmanagerRequest({ url: `http://am.example/prefix${ending}` }, noticeAbout('a'), 0).url).toBe(
    'http://am.example/prefix/api/v2/alerts',
  ),
);

describe('after an attempt', () => {
  const notice = noticeAbout('a');
  const pending = { state: 'pending', attempts: 3, last_chance: false, notice };
  const outage = { detail: 'down', retry: true };

  it('a failure is tried again later, until its last chance', () => {
    const { state, dueInMs } = outcomeOf(pending, 'slack', outage, 0);
    expect([state, dueInMs >= 3000 && dueInMs <= 4000]).toEqual(['pending', true]);
    expect(outcomeOf({ ...pending, attempts: 2000 }, 'slack', outage, 0).dueInMs).toBeLessThanOrEqual(5 * MINUTE);
    expect(outcomeOf({ ...pending, last_chance: true }, 'slack', outage, 0).state).toBe('failed');
  });

  it('Alertmanager is refreshed while an alert fires, even after a failed refresh, and for five minutes after its end', () => {
    const refreshed = (fields, failure, now) =>
      outcomeOf(
        { state: 'delivered', last_chance: true, notice: { ...notice, ...fields } },
        'alertmanager',
        failure,
        now,
      ).dueInMs;
    const over = { reason: 'recovered' };
    expect([
      refreshed({}, outage, 9999 * MINUTE),
      refreshed(over, undefined, 0),
      refreshed(over, undefined, 5 * MINUTE),
    ]).toEqual([MINUTE, MINUTE, undefined]);
  });

  it('Retry-After is read as seconds or a date, up to an hour', () =>
    expect(['7', 'Thu, 01 Jan 1970 00:01:00 GMT', '999999', 'soon'].map((header) => askedWaitMs(header, 0))).toEqual([
      7000,
      MINUTE,
      60 * MINUTE,
      undefined,
    ]));
});
