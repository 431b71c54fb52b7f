import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { configure, guard, GuardrailBlocked, Policy, run, tool } from '@agentdrift/sdk';
import { recording } from './receiver.js';

const sent = recording();
const policy = { tools: { send_email: 'block', refund: 'approval' } };

test('a guard holds with telemetry off, and outside any run', () => {
  configure({ policy, enabled: false });
  const send = jest.fn();
  expect(() => guard('send_email', send)()).toThrow(GuardrailBlocked);
  expect(() => run('agent', guard('send_email', send))).toThrow(GuardrailBlocked);
  expect(send).not.toHaveBeenCalled();
});

test('an async tool rejects rather than throws', async () => {
  const send = guard(
    { policy },
    tool('send_email', async () => {}),
  );
  await expect(send()).rejects.toMatchObject({ tool: 'send_email', reason: 'the policy blocks it' });
});

test("a guard inside tool() goes by the tool's name, and leaves no tool span", async () => {
  configure({ policy });
  const send = tool(
    'send_email',
    guard(function sendEmail() {}),
  );
  expect(() => run('agent', () => send())).toThrow(GuardrailBlocked);
  expect((await sent())[0].spans).toMatchObject([{ type: 'guardrail', name: 'send_email', status: 'blocked' }]);
});

test('an async handler sees the call, and decides before the tool runs', async () => {
  const refunded = [];
  configure({
    policy,
    approvalHandler: async ({ args: [amount] }) => (amount < 0 ? Promise.reject(new Error('bad')) : amount < 100),
  });
  const refund = guard('refund', async (amount) => refunded.push(amount));
  const results = await Promise.allSettled([refund(5), refund(500), refund(-1)]);
  expect(results.map(({ reason }) => reason?.reason)).toEqual([
    undefined,
    'approval was refused',
    'the approval handler failed',
  ]);
  expect(refunded).toEqual([5]);
});

test('an async generator stays one while it waits for approval', async () => {
  const approvalHandler = async ({ args }) => args[0];
  const lines = guard({ name: 'refund', policy, approvalHandler }, async function* () {
    yield 1;
  });
  expect(await lines(true).next()).toEqual({ value: 1, done: false });
  await expect(lines(false).next()).rejects.toThrow(GuardrailBlocked);
});

test('a guard must know its name', () => {
  expect(() => guard(() => {})).toThrow('needs the name');
  expect(() => guard(tool(() => {}))).toThrow('needs the name');
});

describe('policy files', () => {
  const folder = mkdtempSync(join(tmpdir(), 'policy-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  function load(name, text) {
    writeFileSync(join(folder, name), text);
    return Policy.fromFile(join(folder, name));
  }

  test.each([
    ['p.json', '\uFEFF{"default": "Block", "tools": {"__proto__": {"action": "allow", "reason": "fine"}}}'],
    ['p.YML', '\uFEFFdefault: block\r\ntools:\r\n  __proto__:\r\n    action: allow\r\n    reason: fine\r\n'],
  ])('%s is read', (name, text) => {
    const read = load(name, text);
    expect([read.ruleFor('__proto__'), read.ruleFor('toString')]).toEqual([
      { action: 'allow', reason: 'fine' },
      { action: 'block' },
    ]);
  });

  test('a tool that is listed twice in JSON is refused', () => {
    expect(() => load('p.json', '{"tools": {"a:": "block", "a:": "allow"}}')).toThrow('unique');
  });

  test.each([
    ['defualt: block', 'unknown key "defualt"'],
    ['tools: {a: deny}', 'tools.a must be allow, block or approval, not "deny"'],
    ['tools: [a]', 'tools must be a mapping'],
    ['tools: {a: block, a: allow}', 'unique'],
    ['default:', 'default must be'],
    ['', 'the policy must be a mapping'],
  ])('%j is refused', (text, problem) => {
    expect(() => load('p.yaml', text)).toThrow(problem);
  });
});
