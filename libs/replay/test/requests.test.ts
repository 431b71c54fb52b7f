import { askedWaitMs } from '../src/calls/rate-limits.js';
import { prepare } from '../src/requests/prepare.js';

const schema = { type: 'object', properties: { id: { type: 'number' } } };
const text = (said) => ({ type: 'text', text: said });

/** One conversation with two calls side by side, in each dialect. */
const SAME = {
  chat: {
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'Find both' },
      {
        role: 'assistant',
        content: null,
        tool_calls: [1, 2].map((id) => ({
          id: `c${id}`,
          type: 'function',
          function: { name: 'find', arguments: `{"id":${id}}` },
        })),
      },
      ...[1, 2].map((id) => ({ role: 'tool', content: `found ${id}`, tool_call_id: `c${id}` })),
    ],
    tools: [{ type: 'function', function: { name: 'find', description: 'Finds', parameters: schema } }],
    tool_choice: 'required',
    response_format: { type: 'json_schema', json_schema: { name: 'answer', schema } },
    max_tokens: 50,
  },
  responses: {
    instructions: 'Be brief.',
    input: [
      { role: 'user', content: [{ type: 'input_text', text: 'Find both' }] },
      { type: 'reasoning', id: 'rs' },
      ...[1, 2].map((id) => ({
        type: 'function_call',
        id: 'fc',
        call_id: `c${id}`,
        name: 'find',
        arguments: `{"id":${id}}`,
      })),
      ...[1, 2].map((id) => ({ type: 'function_call_output', call_id: `c${id}`, output: `found ${id}` })),
    ],
    tools: [{ type: 'function', name: 'find', description: 'Finds', parameters: schema }],
    tool_choice: 'required',
    text: { format: { type: 'json_schema', name: 'answer', schema } },
    max_output_tokens: 50,
  },
  anthropic: {
    system: 'Be brief.',
    messages: [
      { role: 'user', content: [text('Find both')] },
      {
        role: 'assistant',
        content: [1, 2].map((id) => ({ type: 'tool_use', id: `c${id}`, name: 'find', input: { id } })),
      },
      {
        role: 'user',
        content: [1, 2].map((id) => ({ type: 'tool_result', tool_use_id: `c${id}`, content: `found ${id}` })),
      },
    ],
    tools: [{ name: 'find', description: 'Finds', input_schema: schema }],
    tool_choice: { type: 'any' },
    output_config: { format: { type: 'json_schema', schema } },
    max_tokens: 50,
  },
};

const bodyOf = (request, dialect, variant?, model = 'm') =>
  prepare({ request: { ...request, model: 'm' }, model: 'm', outputTokens: 500 }, dialect, model, variant).body;

describe('prepare', () => {
  it.each(
    Object.keys(SAME).flatMap((from) => [
      [from, 'chat'],
      [from, 'anthropic'],
    ]),
  )('puts a %s request to %s', (from, to) => {
    expect(bodyOf({ ...SAME[from], stream: true }, to)).toEqual({ ...SAME[to], model: 'm' });
  });

  it('replaces the system prompt in every dialect, and leaves the recorded request alone', () => {
    const before = structuredClone(SAME);
    const changed = (dialect) => bodyOf(SAME[dialect], dialect, { system_prompt: 'Be kind.' });
    expect(changed('chat').messages).toEqual([{ role: 'system', content: 'Be kind.' }, ...SAME.chat.messages.slice(1)]);
    expect(changed('responses')).toEqual({ ...SAME.responses, model: 'm', instructions: 'Be kind.', store: false });
    expect(changed('anthropic')).toEqual({ ...SAME.anthropic, model: 'm', system: 'Be kind.' });
    expect(SAME).toEqual(before);
  });

  it('always has an output cap, under a name that the model takes', () => {
    const { messages } = SAME.chat;
    expect(bodyOf({ messages, n: 5, seed: 1 }, 'chat')).toEqual({ model: 'm', messages, seed: 1, max_tokens: 2000 });
    expect(bodyOf({ messages, temperature: 0, max_tokens: 9 }, 'chat', undefined, 'o3')).toEqual({
      model: 'o3',
      messages,
      max_completion_tokens: 9,
    });
    const parameters = { max_tokens: 7, seed: null, top_p: 0.5 };
    expect(bodyOf({ messages, seed: 1, max_tokens: 9 }, 'chat', { parameters })).toEqual({
      model: 'm',
      messages,
      max_tokens: 7,
      top_p: 0.5,
    });
  });

  it('keeps an image in its own dialect, and refuses to drop it in another', () => {
    const request = { messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:,' } }] }] };
    expect(bodyOf(request, 'chat')).toMatchObject(request);
    expect(() => bodyOf(request, 'anthropic')).toThrow(/an image/);
  });

  it("refuses a variant's tool that the provider would run", () => {
    expect(() => bodyOf(SAME.responses, 'responses', { parameters: { tools: [{ type: 'web_search' }] } })).toThrow(
      /runs none/,
    );
  });
});

it.each([
  [{}, undefined],
  [{ 'retry-after': '2', 'retry-after-ms': '1500' }, 1500],
  [{ 'retry-after': 'Thu, 01 Jan 1970 00:00:07 GMT' }, 7000],
  [{ 'x-ratelimit-remaining-requests': '0', 'x-ratelimit-reset-requests': '1m0.5s' }, 60_500],
  [{ 'x-ratelimit-remaining-requests': '9', 'x-ratelimit-reset-requests': '20ms' }, undefined],
  [
    { 'anthropic-ratelimit-requests-remaining': '0', 'anthropic-ratelimit-requests-reset': '1970-01-01T00:00:03Z' },
    3000,
  ],
])('reads %j as a wait of %s ms', (headers, ms) => expect(askedWaitMs(new Headers(headers), 0)).toBe(ms));
