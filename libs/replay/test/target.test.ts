import { startStandInProvider } from '../../../e2e/support/replay.js';
import { Outbound } from '../../platform/src/outbound/outbound.js';
import { Embeddings } from '../src/calls/embeddings.js';
import { EndpointCaller } from '../src/calls/endpoint-caller.js';
import { Target } from '../src/calls/target.js';

let provider, outbound;
beforeAll(async () => {
  provider = await startStandInProvider();
  outbound = new Outbound([provider.host], {});
});
afterAll(() => outbound.close().then(() => provider.close()));

const { signal } = new AbortController();
const callerOver = (rules) =>
  new EndpointCaller(rules, {
    name: 'It',
    apiKey: 'k',
    keyHeader: 'authorization',
    timeoutMs: 30_000,
    maxResponseBytes: 20_000,
    halt: signal,
    abort: signal,
  });
const ask = (account, body = {}, rules = outbound) =>
  new Target({ provider: 'anthropic', base_url: account.url }, callerOver(rules)).ask({
    dialect: 'anthropic',
    body: { model: 'claude-sonnet-4-5', messages: [{ role: 'user', content: 'Hello' }], max_tokens: 64_000, ...body },
  });

describe('a target', () => {
  it("sends Anthropic's betas, and counts its cache as input", async () => {
    const account = provider.account('betas');
    const usage = { input_tokens: 5, output_tokens: 1, cache_read_input_tokens: 100, cache_creation_input_tokens: 30 };
    account.respond = () => ({ status: 200, body: { content: [], usage } });
    expect(await ask(account, { betas: ['some-beta'], temperature: 0 })).toMatchObject({
      input_tokens: 135,
      cached_tokens: 100,
      cacheWriteTokens: 30,
    });
    expect(account.calls[0].headers).toMatchObject({
      'anthropic-beta': 'some-beta',
      'anthropic-version': '2023-06-01',
    });
    expect(account.calls[0].body).not.toHaveProperty('betas');
  });

  it('follows no redirect, and calls no address that is no longer allowed', async () => {
    const [moved, other] = [provider.account('moved'), provider.account('other')];
    moved.respond = () => ({ status: 307, headers: { location: `${other.url}/messages` } });
    await expect(ask(moved)).rejects.toMatchObject({ impact: 'failed', status: 307 });
    await expect(ask(other, {}, new Outbound([], {}))).rejects.toThrow(/AGENTDRIFT_ALLOWED_HOSTS/);
    expect(other.calls).toEqual([]);
  });

  it('loses only the session to an endless answer, and stops when told to wait for an hour', async () => {
    const account = provider.account('awkward');
    account.respond = () => ({ text: 'x'.repeat(30_000) });
    await expect(ask(account)).rejects.toMatchObject({ impact: 'session', mayCost: true });
    account.respond = () => ({ status: 429, headers: { 'retry-after': '3600' } });
    await expect(ask(account)).rejects.toMatchObject({ impact: 'stopped', mayCost: false });
    expect(account.calls).toHaveLength(2);
  });
});

it('measures the cosine distance, also where only the end of a long answer differs', async () => {
  const embeddings = new Embeddings({ base_url: provider.account('vectors').url, model: 'm' }, callerOver(outbound));
  const distance = async (a, b) => (await embeddings.distance(a, b)).distance;
  expect(await distance('red fox', 'red hen')).toBeCloseTo(0.5);
  expect(await distance('red '.repeat(250) + 'fox '.repeat(250), 'red '.repeat(250) + 'hen '.repeat(250))).toBeCloseTo(
    0.5,
  );
  expect(await distance('red', ' ')).toBe(1);
});
