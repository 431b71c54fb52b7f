import { configure, llm, run, wrapAnthropic, wrapOpenAI } from '@agentdrift/sdk';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { listen, readCases, recording, withoutTimes } from './receiver.js';

const CASES = readCases('model-calls');
const sent = recording();
let provider, serving, received, openai, anthropic;

beforeAll(async () => {
  provider = await listen((body, response) => {
    received = body;
    const { status = 200, stream, hang } = serving;
    response.writeHead(status, { 'content-type': stream ? 'text/event-stream' : 'application/json' });
    for (const event of stream ?? []) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    if (!hang) response.end(stream ? '' : JSON.stringify(serving.response));
  });
  const options = { baseURL: provider.url, apiKey: 'provider-key', maxRetries: 0 };
  openai = wrapOpenAI(new OpenAI(options));
  anthropic = wrapAnthropic(new Anthropic(options));
});
afterAll(() => provider.close());
beforeEach(() => jest.spyOn(console, 'warn').mockImplementation(() => {}));

const serve = (name) => (serving = CASES.find((each) => each.name === name));
const resource = (api) =>
  ({ 'chat.completions': openai.chat.completions, responses: openai.responses, messages: anthropic.messages })[api];
const spans = async () => (await sent()).flatMap((trace) => withoutTimes(trace).spans);

async function readUpTo(stream, most) {
  const chunks = [];
  for await (const chunk of stream) if (chunks.push(chunk) === most) break;
  return chunks;
}

test.each(CASES)('$name', async ({ name, api, request, response, stream, read, span }) => {
  serve(name);
  configure({ replaySampleRate: 1 });
  const result = await run('agent', async () => {
    const answer = await resource(api).create(request);
    return { got: stream ? await readUpTo(answer, read) : answer };
  });
  expect(result.got).toMatchObject(response ?? stream.slice(0, read));
  expect(received).toEqual(request);
  const replayable = !read && !span.error;
  const shared = { span_id: 's1', type: 'llm', name: api, status: 'success', input: request.messages ?? request.input };
  expect(await spans()).toEqual([{ ...shared, streamed: Boolean(stream), ...(replayable && { request }), ...span }]);
});

test("the clients' stream helpers are recorded", async () => {
  await openai.chat.completions.stream(serve('chat stream').request).finalChatCompletion();
  await openai.responses.stream(serve('response stream').request).finalResponse();
  await anthropic.messages.stream(serve('message stream').request).finalMessage();
  expect((await spans()).map((span) => [span.name, span.input_tokens, span.output_tokens])).toEqual([
    ['chat.completions', 120, 9],
    ['responses', 120, 9],
    ['messages', 120, 9],
  ]);
});

test('parse, withResponse, tee, withOptions and beta messages are recorded once each', async () => {
  const parsed = await openai.chat.completions.parse(serve('structured output that is valid').request);
  expect(parsed.choices[0].message.parsed).toEqual({ sky: 'rain', degrees: null });
  const { response } = await wrapOpenAI(openai).chat.completions.create(serve('chat text').request).withResponse();
  expect(response.status).toBe(200);
  await openai.withOptions({ timeout: 5000 }).chat.completions.create(serving.request);
  const halves = (await openai.chat.completions.create(serve('chat stream').request)).tee();
  await Promise.all(halves.map((half) => readUpTo(half)));
  await anthropic.beta.messages.create(serve('message refusal').request);
  expect((await spans()).map((span) => span.input_tokens)).toEqual([120, 120, 120, 120, 120]);
});

test('asResponse leaves the body to its caller', async () => {
  const response = await openai.chat.completions.create(serve('chat text').request).asResponse();
  expect(await response.json()).toEqual(serving.response);
  const [span] = await spans();
  expect([span.status, span.input_tokens]).toEqual(['success', undefined]);
});

test('a stream that is aborted by its signal has no usage', async () => {
  const { request, stream } = serve('message stream');
  serving = { stream: stream.slice(0, 3), hang: true };
  const controller = new AbortController();
  const events = await anthropic.messages.create(request, { signal: controller.signal });
  await (async () => {
    for await (const { delta } of events) if (delta) controller.abort();
  })().catch(() => {});
  const [span] = await spans();
  expect(span).toMatchObject({ output: 'Let me ', metadata: { aborted: true } });
  expect(span).not.toHaveProperty('input_tokens');
});

test('a failed call throws as before, and reports the model that its alias last stood for', async () => {
  const { request } = serve('chat text');
  await openai.chat.completions.create(request);
  serving = { status: 429, response: { error: { message: 'Slow down' } } };
  await expect(openai.chat.completions.parse(request)).rejects.toBeInstanceOf(OpenAI.RateLimitError);
  const [, failed] = await sent();
  expect(failed).toMatchObject({
    agent: 'default',
    status: 'error',
    spans: [{ status: 'error', error: 'RateLimitError: 429 Slow down', model: 'gpt-4o-2024-08-06' }],
  });
});

test("llm reads an unwrapped client's response, and keeps its promise", async () => {
  const plain = new OpenAI({ baseURL: provider.url, apiKey: 'provider-key' });
  const ask = llm({ agent: 'endpoint' }, (request) => plain.chat.completions.create(request));
  const { data } = await ask(serve('chat text').request).withResponse();
  expect(data.id).toBe('c1');
  expect(await sent()).toMatchObject([{ agent: 'endpoint', spans: [serving.span] }]);
});

test('a client that is passed as an argument does not give away its key', async () => {
  configure({ maxIoChars: 1e6 });
  run({ agent: 'agent', input: [openai, anthropic] }, () => {});
  const text = JSON.stringify(await sent());
  expect(text).toContain(provider.url);
  expect(text).not.toContain('provider-key');
});
