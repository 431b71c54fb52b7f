import { DEFAULT_PRIVACY } from '@agentdrift/contracts';
import fc from 'fast-check';
import { decodeTrace, fingerprintTrace, patternProblem, Redactor } from '../src/index.js';

const redactor = (settings = {}) => new Redactor({ ...DEFAULT_PRIVACY.redaction, ...settings });
const redact = (value, settings?) => redactor(settings).json(value);

const RANDOM = 'Zx81Qw7Lm2Rt9Vb4Nk6Yp3Hs5Dg0Fj1Ca7Ue2';
const KEY = `sk-proj-${RANDOM}`;
const [SECRET, CARD] = ['[redacted:secret]', '[redacted:card]'];

describe('the default rules', () => {
  it.each([
    KEY,
    `sk-${RANDOM}`,
    `sk-ant-api03-${RANDOM}`,
    `sk_live_${RANDOM}`,
    `ghp_${RANDOM}`,
    `xoxb-1234-${RANDOM}`,
    `AKIA${'Q7'.repeat(8)}`,
    `AIza${RANDOM.slice(0, 35)}`,
    `adk_${RANDOM}-_abcd`,
    `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.${RANDOM}`,
    `-----BEGIN RSA PRIVATE KEY-----\n${RANDOM}\n-----END RSA PRIVATE KEY-----`,
  ])('remove %s', (secret) => {
    expect(redact(`use ${secret} now`)).toBe(`use ${SECRET} now`);
    expect(redact(JSON.stringify(`key:\n${secret}`))).toBe(JSON.stringify(`key:\n${SECRET}`));
  });

  it.each([
    [`Authorization: Bearer ${RANDOM}`, `Authorization: Bearer ${SECRET}`],
    ['authorization: Basic dXNlcjpwYXNz', `authorization: Basic ${SECRET}`],
    ['postgres://app:hunter2@db/main', `postgres://app:${SECRET}@db/main`],
    ['/find?api_key=abcdefghij&page=2', `/find?api_key=${SECRET}&page=2`],
    ['{"password": "two words"}', `{"password": "${SECRET}"}`],
    [`AWS_SECRET_ACCESS_KEY = ${RANDOM}`, `AWS_SECRET_ACCESS_KEY = ${SECRET}`],
    [`GITEA_TOKEN=${RANDOM}`, `GITEA_TOKEN=${SECRET}`],
    ['4111111111111111', CARD],
    ['card 5555-5555-5555-4444.', `card ${CARD}.`],
    ['2027 4111 1111 1111 1111 123', `2027 ${CARD} 123`],
    ['3782 822463 10005', CARD],
  ])('turn %s into %s, once', (text, expected) => {
    expect(redact(text)).toBe(expected);
    expect(redact(expected)).toBe(expected);
  });

  it.each([
    '4111111111111112',
    'req_4111111111111111',
    '0.4111111111111111',
    '41111111-1111-1111-8111-111111111111',
    'a task-scheduling-and-planning-v2-agent',
    'sk-learn-style-estimators-and-pipelines',
    'Forgot your password: follow the link. The Bearer instrument is due.',
    'write to ada@example.com or call +44 20 7946 0958',
  ])('leave %s', (text) => expect(redact(text)).toBe(text));

  it('leave every Unix time and date', () => {
    const millis = fc.integer({ min: 1e12, max: 2.1e12 });
    fc.assert(
      fc.property(millis, fc.constantFrom('', '000', '123456'), (ms, finer) => {
        const times = [`${ms}${finer}`, ms * 1000, new Date(ms).toISOString().replace(/\D/g, '').slice(0, 14)];
        expect(redact(times, { phones: true })).toBe(times);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('go by the names of fields, and look at keys and numbers too', () => {
    const schema = { password: { type: 'string' }, max_tokens: 5, token: 'Hello', order_id: '4111111111111111' };
    expect(redact(schema)).toBe(schema);
    expect(redact({ apiKey: 'plain', token: RANDOM, pan: 4111111111111111, [KEY]: [[KEY]] })).toEqual({
      apiKey: SECRET,
      token: SECRET,
      pan: CARD,
      [SECRET]: [[SECRET]],
    });
    expect(JSON.stringify(redact(JSON.parse(`{"__proto__": "${KEY}"}`)))).toBe(`{"__proto__":"${SECRET}"}`);
  });
});

describe('the rules on request', () => {
  const all = { emails: true, phones: true };

  it.each(['ada.l+x@mail.example.co.uk', 'zoë@bücher.de'])('remove %s', (email) =>
    expect(redact(String.raw`<${email}>\n${email}.`, all)).toBe(String.raw`<[redacted:email]>\n[redacted:email].`),
  );

  it.each(['+44 20 7946 0958', '+14155550132', '(415) 555-0132', '415.555.0132', '06 12 34 56 78'])(
    'remove %s',
    (phone) => expect(redact(`call ${phone}.`, all)).toBe('call [redacted:phone].'),
  );

  it.each(['2026-09-16 09:42:00+05:30', '192.168.100.1000', 'react@18.2.0', 'order 4155550132'])('leave %s', (text) =>
    expect(redact(text, all)).toBe(text),
  );

  it('apply a custom pattern once', () => {
    const patterns = [{ name: 'word', pattern: '[a-z]{4,}' }];
    expect(redact(redact('an apple', { patterns }), { patterns })).toBe('an [redacted:word]');
  });

  it('finish a pattern that would backtrack for ever', () => {
    const text = `${'a'.repeat(30_000)}!`;
    expect(redact(text, { patterns: [{ name: 'x', pattern: '^(a+)+$' }] })).toBe(text);
  });

  it('remove what a slow pattern leaves no time to read', () => {
    const patterns = [{ name: 'x', pattern: 'a.*b|a' }];
    expect(redact(['a'.repeat(100_000), 'later'], { patterns })).toEqual([
      expect.stringMatching(/x\]\[redacted:unchecked\]$/),
      '[redacted:unchecked]',
    ]);
  });

  it.each([
    [String.raw`(a)\1`, /not RE2 syntax/],
    ['a*', /matches empty text/],
    ['.{900}', /too large/],
  ])('refuse the pattern %s', (pattern, problem) => expect(patternProblem(pattern)).toMatch(problem));
});

it('blanks an unreadable message without moving a byte', () => {
  const around = (middle) => Buffer.concat([Buffer.of(0x0a, 0xff, 0x33), Buffer.from(middle), Buffer.of(0x12, 0x80)]);
  expect(redactor().message(around(KEY), { authorization: 'x', project: 'p' })).toEqual({
    value: around('*'.repeat(KEY.length)),
    headers: { authorization: SECRET, project: 'p' },
  });
  expect(redactor({ store_text: false }).message(around('text'), {}).value).toHaveLength(0);
});

describe('signals', () => {
  const text = fc.constantFrom(
    '',
    'Here you are, private.',
    `I cannot help with that, private. ${KEY}`,
    `${KEY} `.repeat(6) + 'I cannot help with that.',
    '{"card": 4111111111111111}',
    `${'private '.repeat(3997)}a@b.co a@b.co`,
    'private '.repeat(5000),
  );
  const output = fc.oneof(
    text,
    fc.record(
      { content: text, tool_calls: fc.constant([{}]), stop_reason: fc.constantFrom('end_turn', 'refusal') },
      { requiredKeys: [] },
    ),
    fc.record({ refusal: text }),
  );
  const schema = { type: 'object', properties: { card: { type: 'number' } } };
  const span = fc.record(
    {
      type: fc.constantFrom('llm', 'llm', 'tool', 'guardrail'),
      input: text,
      output,
      error: text,
      refused: fc.boolean(),
      finish_reason: fc.constantFrom('stop', 'content_filter'),
      output_chars: fc.constantFrom(0, 30),
      metadata: fc.record({ stage: fc.constantFrom('output', 'input', ['private']) }),
      request: fc.constant({ messages: ['private'], response_format: { type: 'json_schema', schema } }),
    },
    { requiredKeys: ['type'] },
  );
  const trace = fc.record({ output, spans: fc.array(span, { maxLength: 3 }) }, { requiredKeys: [] });
  const decoded = (fields) => decodeTrace(JSON.parse(JSON.stringify({ run_id: 'r', agent: 'a', ...fields })));

  it.each([
    ['the default rules', {}, /sk-proj|4111/],
    [
      'a pattern for every word',
      { emails: true, patterns: [{ name: 'w', pattern: '[a-z]{5,}( [a-z]+)*' }] },
      /private/,
    ],
    ['no text', { store_text: false }, /private|cannot/],
  ])('stay the same with %s, also when the result is sent again', (_title, settings, leak) => {
    const rules = redactor(settings);
    fc.assert(
      fc.property(trace, (fields) => {
        const redacted = rules.trace(decoded(fields));
        const expected = fingerprintTrace(decoded(fields), 0);
        expect(JSON.stringify(redacted)).not.toMatch(leak);
        expect(fingerprintTrace(redacted, 0)).toEqual(expected);
        expect(fingerprintTrace(rules.trace(decoded(redacted)), 0)).toEqual(expected);
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
