import { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { configure, currentRunId, llm, observe, run, shutdown, span, tool } from '@agentdrift/sdk';
import fc from 'fast-check';
import { recording } from './receiver.js';

const sent = recording();
const names = (trace) => trace.spans.map(({ name }) => name);
const echo = tool('echo', (value) => value);

afterEach(() => jest.useRealTimers());

test('concurrent runs are kept apart', async () => {
  const wait = tool('wait', (id, ms) => sleep(ms, id));
  const agent = observe('agent', async (id) => [
    await wait(id, 9 - id),
    ...(await Promise.all([wait(id, id), wait(id, 1)])),
  ]);
  await Promise.all([1, 2, 3, 4, 5].map((id) => agent(id)));
  const traces = await sent();
  expect(new Set(traces.map((trace) => trace.run_id)).size).toBe(5);
  for (const { input, spans } of traces) {
    expect(spans.map((each) => [each.output, each.parent_id])).toEqual(Array(3).fill([input, undefined]));
  }
});

test('a wrapper keeps this, name, arity, a synchronous result and the very error', async () => {
  const failure = new RangeError('no');
  const account = {
    balance: 5,
    add: tool(function add(amount) {
      return this.balance + amount;
    }),
  };
  expect([account.add.name, account.add.length, run('agent', () => account.add(2))]).toEqual(['add', 1, 7]);
  await expect(run('agent', () => Promise.reject(failure))).rejects.toBe(failure);
  expect(await sent()).toMatchObject([{ spans: [{ name: 'add', output: 7 }] }, { error: 'RangeError: no' }]);
});

test('input is recorded as it was at the call', async () => {
  run('agent', () => tool('push', (list) => list.push(2))([1]));
  expect((await sent())[0].spans[0].input).toEqual([1]);
});

test('an agent that another calls has its own run', async () => {
  const outerId = run('outer', () => run('inner', () => echo(1)) && currentRunId());
  expect(await sent()).toMatchObject([
    { agent: 'inner', metadata: { parent_run_id: outerId }, spans: [{ name: 'echo' }] },
    { agent: 'outer', run_id: outerId, spans: [] },
  ]);
});

test("a called agent starts with its caller's ids, and one that the server would refuse is left out", async () => {
  run({ agent: 'outer', conversationId: 'c', userId: 7 }, () => {
    observe({ agent: 'inner', conversationId: 'own' }, () => {})();
    run({ agent: 'long', userId: 'u'.repeat(257) }, () => {});
  });
  expect((await sent()).map(({ conversation_id, user_id }) => [conversation_id, user_id])).toEqual([
    ['own', '7'],
    ['c', undefined],
    ['c', '7'],
  ]);
});

test('a lazy thenable keeps its methods, and starts once', async () => {
  const query = {
    started: 0,
    limit() {
      return this;
    },
    // oxlint-disable-next-line unicorn/no-thenable
    then(resolve) {
      resolve(++this.started);
    },
  };
  expect(await run('agent', async () => tool('query', () => query)().limit())).toBe(1);
  expect((await sent())[0].spans[0].output).toBe(1);
});

describe('streams', () => {
  async function* words() {
    yield echo('a');
    yield echo('b');
  }

  test('a generator that is read elsewhere stays in its own run', async () => {
    const stream = observe('writer', words)();
    await run('reader', () => Readable.from(stream).toArray());
    const [writer, reader] = await sent();
    expect([writer.output, names(writer), names(reader)]).toEqual(['ab', ['echo', 'echo'], []]);
  });

  test.each([
    ['Node', () => Readable.from(['a', 'b'])],
    ['web', () => ReadableStream.from(['a', 'b'])],
  ])('a %s stream passes through', async (_, make) => {
    const chunks = [];
    for await (const chunk of await observe('agent', async () => make())()) chunks.push(chunk);
    expect(chunks).toEqual(['a', 'b']);
    expect(await sent()).toMatchObject([{ output: 'ab', status: 'success' }]);
  });

  test('a failure keeps what came before it', async () => {
    const stream = run('agent', function* () {
      yield 'a';
      throw new Error('broke');
    });
    expect(() => [...stream]).toThrow('broke');
    expect(await sent()).toMatchObject([{ output: 'a', status: 'error' }]);
  });

  test('a run waits for a stream that outlives it, through a flush', async () => {
    const { body } = run('agent', () => ({ body: llm('ask', words)() }));
    await body.next();
    expect(await sent()).toEqual([]);
    await Readable.from(body).toArray();
    expect((await sent())[0].spans[0]).toMatchObject({ output: 'ab', status: 'success' });
  });

  test('a run whose stream is never read is sent after ten minutes, with its end unknown', async () => {
    jest.useFakeTimers();
    observe('agent', words)();
    await jest.advanceTimersByTimeAsync(11 * 60_000);
    const [trace] = await sent();
    expect([trace.metadata, trace.status, trace.ended_at]).toEqual([{ unfinished: true }, undefined, undefined]);
  });
});

test('a flush sends a run whose span never ends', async () => {
  run('agent', () => void span('tool', 'hang', () => new Promise(() => {})));
  expect(await sent()).toMatchObject([{ status: 'success', spans: [{ metadata: { unfinished: true } }] }]);
});

describe('awkward values', () => {
  test('none throws, and each is described', async () => {
    const circular = { name: 'loop' };
    circular.self = circular;
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const values = [circular, 10n, NaN, new Map([['a', new Set([1])]]), Buffer.alloc(9), new Date(0), proxy, () => {}];
    run('agent', () => values.forEach((value) => expect(echo(value) === value || Number.isNaN(value)).toBe(true)));
    expect((await sent())[0].spans.map(({ input }) => input)).toEqual([
      { name: 'loop', self: '[circular]' },
      '10',
      null,
      { a: [1] },
      '[9 bytes]',
      '1970-01-01T00:00:00.000Z',
      '[unreadable]',
      undefined,
    ]);
  });

  test("an HTTP request's headers are not recorded", async () => {
    const request = Object.assign(new IncomingMessage(null), { rawHeaders: ['Authorization', 'Bearer key'] });
    observe('agent', () => {})(request);
    expect((await sent())[0].input).toBe('[IncomingMessage]');
  });

  test('huge and deep ones are cut', async () => {
    const deep = Array.from({ length: 10_000 }).reduce((inner) => [inner], []);
    run('agent', () => [deep, 'x'.repeat(1e8), Array(1e9), { ['k'.repeat(1e6)]: 1 }].forEach((value) => echo(value)));
    for (const { input } of (await sent())[0].spans) expect(JSON.stringify(input).length).toBeLessThan(2100);
  });

  test('any JSON value that fits arrives as it was', async () => {
    configure({ maxIoChars: 1e6 });
    const values = fc.sample(fc.jsonValue({ stringUnit: 'binary', maxDepth: 5 }), { seed: 1, numRuns: 500 });
    run('agent', () => values.forEach((value) => echo(value)));
    expect((await sent())[0].spans.map(({ input }) => input)).toEqual(JSON.parse(JSON.stringify(values)));
  });

  test('a mask that throws lets nothing through', async () => {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
    configure({ mask: (text) => text.missing() });
    expect(run('agent', () => 'secret')).toBe('secret');
    expect((await sent())[0].output).toBe('[mask failed]');
  });

  test("a runaway run is sent within the server's limits", async () => {
    run('agent', () => Array.from({ length: 10_005 }, () => echo('x'.repeat(500))));
    const [trace] = await sent();
    expect([trace.spans.length, trace.metadata]).toEqual([10_000, { dropped_spans: 5, text_dropped: true }]);
  });
});

describe('settings', () => {
  afterEach(() => jest.restoreAllMocks());

  test('versions come from the environment, and AGENTDRIFT_DISABLED turns recording off', async () => {
    jest.replaceProperty(process, 'env', { AGENTDRIFT_PROMPT_VERSION: '17', AGENTDRIFT_GIT_COMMIT: 'abc' });
    configure();
    run({ agent: 'agent', versions: { gitCommit: 'def' } }, () => {});
    process.env.AGENTDRIFT_DISABLED = '1';
    configure();
    expect(run('agent', ({ id }) => [id, echo(1)])).toEqual([undefined, 1]);
    expect((await sent()).map(({ versions }) => versions)).toEqual([{ prompt_version: '17', git_commit: 'def' }]);
  });

  test('a misspelt or mistyped option is an error', () => {
    expect(() => configure({ captureIO: false })).toThrow('Unknown option "captureIO"');
    expect(() => configure({ captureIo: 'false' })).toThrow('must be a boolean');
  });

  test('nothing is recorded after shutdown', async () => {
    await shutdown();
    run('agent', () => {});
    expect(await sent()).toEqual([]);
  });
});
