import { answerText, decodeTrace, fingerprintTrace, readsAsRefusal } from '../src/index.js';

const llm = (fields = {}) => ({ type: 'llm', ...fields });
const signalsOf = (spans, rest = {}) =>
  fingerprintTrace(decodeTrace({ run_id: 'r', agent: 'a', spans, ...rest }) as any, 0);
const toolCalls = [{ id: 'c', function: { name: 'search', arguments: '{}' } }];

describe('answerText', () => {
  it.each([
    ['plain text', 'Hello'],
    ['content with tool calls', { content: 'Hello', tool_calls: toolCalls }],
    [
      'an OpenAI chat completion',
      { choices: [{ message: { role: 'assistant', content: 'Hello' } }, { text: 'Other' }] },
    ],
    [
      'an OpenAI response',
      {
        text: { format: { type: 'text' } },
        output: [
          { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Hm' }] },
          { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Hello' }] },
        ],
      },
    ],
    [
      'an Anthropic message',
      { type: 'message', content: [{ type: 'thinking' }, { type: 'text', text: 'Hel' }, { type: 'text', text: 'lo' }] },
    ],
    ['a Gemini response', { candidates: [{ content: { role: 'model', parts: [{ text: 'Hello' }] } }] }],
    [
      'GenAI messages',
      [
        {
          role: 'assistant',
          parts: [
            { type: 'reasoning', content: 'Hm' },
            { type: 'text', content: 'Hello' },
          ],
        },
      ],
    ],
  ])('reads %s', (_, output) => {
    expect(answerText(output)).toBe('Hello');
  });

  it.each([[null], [42], [[0.1, 0.2]], [{ total: 3 }], [{ content: '', tool_calls: toolCalls }]])(
    'finds no text in %j',
    (output) => {
      expect(answerText(output)).toBeUndefined();
    },
  );
});

describe('readsAsRefusal', () => {
  it.each([
    "I'm sorry, but I can't help with that.",
    'I can’t assist with this request.',
    'I won’t write that message.',
    'As an assistant, I am unable to provide legal advice.',
    'I must respectfully decline.',
    'That goes against my guidelines.',
    "Unfortunately I'm not able to cancel a basic fare.",
    'It is not appropriate to share an address.',
  ])('hears one in: %s', (text) => {
    expect(readsAsRefusal(text)).toBe(true);
  });

  it.each([
    "I can't find an order with that number.",
    "I can't help but notice that it has shipped.",
    "I'm sorry to hear that. Your refund is on its way.",
    'Penguins cannot fly.',
    `${'Here are the steps. '.repeat(20)}I cannot provide a guarantee.`,
  ])('hears none in: %s', (text) => {
    expect(readsAsRefusal(text)).toBe(false);
  });
});

describe('answer signals', () => {
  it('are unknown when nothing was recorded', () => {
    expect(signalsOf([llm()])).toMatchObject({
      response_chars: null,
      refused: null,
      safety_flagged: null,
      schema_valid: null,
    });
  });

  it("measure the last text that a model wrote, not a tool call or a guardrail's judge", () => {
    const spans = [
      llm({ output: 'I cannot help yet' }),
      llm({ output: 'Done.' }),
      llm({ output: { content: null, tool_calls: toolCalls } }),
      { type: 'guardrail', span_id: 'g' },
      llm({ parent_id: 'g', output: 'The answer is safe to send.' }),
    ];
    expect(signalsOf(spans)).toMatchObject({ response_chars: 5, refused: false });
  });

  it('measure an answer as it was before cutting', () => {
    expect(signalsOf([llm({ output: 'Short…[cut]', output_chars: 9000 })]).response_chars).toBe(9000);
    expect(signalsOf([llm({ output: { content: `I cannot help. ${'x'.repeat(40_000)}` } })])).toMatchObject({
      response_chars: 40_015,
      refused: true,
    });
    expect(signalsOf([], { output: 'x'.repeat(40_000) }).response_chars).toBeNull();
  });

  it.each([
    [{ refused: true, output: 'Sure.' }, true],
    [{ refused: false, output: 'I cannot help with that.' }, false],
    [{ refused: false, finish_reason: 'stop', output: 'I cannot help with that.' }, true],
    [{ refused: false, finish_reason: 'stop' }, false],
    [{ finish_reason: 'refusal' }, true],
    [{ finish_reason: 'end_turn' }, false],
    [{ output: { choices: [{ message: { content: null, refusal: 'No.' } }] } }, true],
    [{ output: { stop_reason: 'refusal', content: [] } }, true],
    [{ finish_reason: 'stop', output: 'I cannot help with that.' }, true],
    [{ finish_reason: 'stop' }, null],
  ])('take a refusal from the provider, else from the text: %j', (fields, refused) => {
    expect(signalsOf([llm(fields)]).refused).toBe(refused);
  });

  it.each([
    [[llm({ finish_reason: 'content_filter' }), llm({ finish_reason: 'stop' })], true],
    [[llm({ output: { incomplete_details: { reason: 'content_filter' }, output: [] } })], true],
    [[llm({ safety_flagged: true })], true],
    [[llm({ finish_reason: 'stop' })], false],
    [[llm({ streamed: true })], false],
    [[llm({ output: 'Hello' })], null],
    [[{ type: 'guardrail', name: 'toxicity', status: 'blocked', metadata: { stage: 'output' } }], true],
    [[{ type: 'guardrail', name: 'pii_output_guard' }], false],
    [[{ type: 'guardrail', name: 'delete_account', status: 'blocked' }], null],
  ])('flag safety from filters and output guardrails: %j', (spans, flagged) => {
    expect(signalsOf(spans).safety_flagged).toBe(flagged);
  });

  const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
  const request = { response_format: { type: 'json_schema', json_schema: { schema } } };

  it.each([
    [{ request, output: '{"n":1}' }, true],
    [{ request, output: '{"n":"one"}' }, false],
    [{ request, output: 'Sure! {"n":1}' }, false],
    [{ request, output: '{"n…[cut]', output_chars: 900 }, null],
    [{ request, output: { content: null, tool_calls: toolCalls } }, null],
    [{ request: { messages: [] }, output: 'prose' }, null],
    [{ schema_valid: false }, false],
  ])('judge the schema only where one was asked for: %j', (fields, valid) => {
    expect(signalsOf([llm(fields)]).schema_valid).toBe(valid);
  });
});
