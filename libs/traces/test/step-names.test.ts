import { randomUUID } from 'node:crypto';
import { foldIds, foldNames } from '@agentdrift/contracts';
import fc from 'fast-check';
import { decodeTrace, fingerprintTrace } from '../src/index.js';

const ofSpans = (spans) => fingerprintTrace(decodeTrace({ run_id: 'r', agent: 'a', spans }), Date.UTC(2026, 8, 17));
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const tool = (name, more) => ({ type: 'tool', name, ...more });

describe('ids in names', () => {
  it.each([
    ['GET /orders/42/items', 'GET /orders/«id»/items'],
    ['GET /orders/8f3a', 'GET /orders/«id»'],
    ['GET /orders/0b9e6c1e-55aa-4bcd-8def-abcdefabcdef', 'GET /orders/«id»'],
    ['GET /orders/01ARZ3NDEKTSV4RRFFQ69G5FAV', 'GET /orders/«id»'],
    ['GET /search?q=shoes&page=2', 'GET /search?q=«id»&page=«id»'],
    ['refund_88412', 'refund_«id»'],
    ['refund_ch_3MmlLrLkdIwHu7ix', 'refund_ch_«id»'],
    ['cancel #W2378156', 'cancel #«id»'],
    ['checkout 9fceb02', 'checkout «id»'],
    ['notify jane@example.com', 'notify «id»'],
    ['report 2026-09-16', 'report «id»'],
    ['ping 10.0.0.7', 'ping «id»'],
    ['job-1712345678-48213', 'job-«id»'],
  ])('are folded out of %s', (name, folded) => expect(foldIds(name)).toBe(folded));

  it.each([
    'step_2',
    'getS3Object',
    'POST /v1/chat/completions',
    'GET /apis/v1beta1/oauth2/ec2',
    'GET /orders/{id}',
    'web_search_20250305',
    'chat gpt-4o-2024-08-06',
    'tax_rules_2025',
    'base64_decode',
    'sha256',
    'parse_iso8601',
    'text2sql',
    'mcp__context7__get-library-docs',
    'lint@1.2.3',
  ])('are not seen in %s', (name) => expect(foldIds(name)).toBe(name));

  it('leave one tool, whose calls are all counted, and whose calls with other ids are no retries', () => {
    const run = ofSpans(many(2000, () => tool(`GET /orders/${randomUUID()}`, { error: 'not found' })));
    expect(run).toMatchObject({ tools: [['GET /orders/«id»', 2000]], steps: 2000, retries: 0 });
    expect(new Set(run.trajectory)).toEqual(new Set(['GET /orders/«id»']));
  });

  it('do not decide the order of parallel calls', () => {
    const together = { started_at: '2026-09-16T09:42:01Z', ended_at: '2026-09-16T09:42:02Z' };
    const race = (a, b) => ofSpans([tool(`GET /${a}/pay`, together), tool(`GET /${b}/items`, together)]).trajectory;
    expect(race(1, 2)).toEqual(race(2, 1));
  });
});

describe('the names of one run', () => {
  it('are capped, and every call is still counted', () => {
    const run = ofSpans([
      ...many(150, (n) => tool(`tool_${n}`)),
      ...many(30, (n) => ({ type: 'llm', model: `m${n}` })),
    ]);
    expect(run.tools).toHaveLength(101);
    expect(run.tools.at(-1)).toEqual(['«other»', 50]);
    expect(run.trajectory.slice(99, 101)).toEqual(['tool_99', '«other»']);
    expect(run.trajectory.at(-1)).toBe('llm');
    expect(run.models.slice(20)).toEqual(['«other»']);
  });

  it('are capped by their length too', () => {
    const run = ofSpans(many(50, (n) => tool(`tool_${n}_`.padEnd(200, 'x'))));
    expect(run.tools).toHaveLength(21);
    expect(run.tools.at(-1)).toEqual(['«other»', 30]);
  });

  it('are the same when folded twice', () => {
    const piece = fc.constantFrom('/', '-', '_', '.', ' ', '?q=', '@', 'get', 'x.io', '7', '2026', '09', 'ab3f', 'Zq9');
    const name = fc.array(piece, { maxLength: 10 }).map((pieces) => pieces.join(''));
    const property = fc.property(fc.array(name, { maxLength: 200, size: 'max' }), (names) => {
      const once = foldNames({ trajectory: names, tools: [...new Set(names)].map((one) => [one, 1]), models: names });
      expect(foldNames(once)).toEqual(once);
    });
    fc.assert(property, { seed: 1, numRuns: 100 });
  });
});
