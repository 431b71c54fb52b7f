import fc from 'fast-check';
import { decodeOtlpJson, mapSpans } from '../../src/index.js';
import { DIALECTS } from '../../src/otlp/dialects.js';
import { chat, exportOf, span, spanId } from './exports.js';
import { runsOf } from './runs-of.js';

const json = JSON.stringify;
const stepOf = (attributes, rest = {}) => runsOf([span({ id: 1, attributes, ...rest })]).traces[0]!.spans![0]!;

const parameters = { type: 'object', properties: { id: { type: 'string' } } };
const call = { id: 'c1', type: 'function', function: { name: 'order', arguments: '{"id":"7"}' } };
const REQUEST = {
  model: 'gpt-4o',
  temperature: 0.2,
  tools: [{ type: 'function', function: { name: 'order', parameters } }],
  messages: [
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: 'Where is it?' },
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', content: 'shipped', tool_call_id: 'c1' },
  ],
};

const genAi = {
  ...chat(120, 8),
  'gen_ai.request.temperature': 0.2,
  'gen_ai.usage.cache_read.input_tokens': 100,
  'gen_ai.tool.definitions': json([{ type: 'function', name: 'order', parameters }]),
};

/** The same call, as each instrumentation records it. */
const CALLS = {
  GenAI: {
    ...genAi,
    'gen_ai.system_instructions': json([{ type: 'text', content: 'Be brief.' }]),
    'gen_ai.input.messages': [
      { role: 'user', parts: [{ type: 'text', content: 'Where is it?' }] },
      { role: 'assistant', parts: [{ type: 'tool_call', id: 'c1', name: 'order', arguments: { id: '7' } }] },
      { role: 'user', parts: [{ type: 'tool_call_response', id: 'c1', result: 'shipped' }] },
    ],
    'gen_ai.output.messages': json([
      {
        role: 'assistant',
        finish_reason: 'stop',
        parts: [
          { type: 'reasoning', content: 'Hm.' },
          { type: 'text', content: 'On its way.' },
        ],
      },
    ]),
  },
  OpenInference: {
    'openinference.span.kind': 'LLM',
    'llm.model_name': 'gpt-4o',
    'llm.invocation_parameters': json({ temperature: 0.2, user: 'u-1' }),
    'llm.token_count.prompt': 120,
    'llm.token_count.completion': 8,
    'llm.token_count.prompt_details.cache_read': 100,
    'llm.finish_reason': 'stop',
    'llm.tools.0.tool.json_schema': json(REQUEST.tools[0]),
    'llm.input_messages.3.message.role': 'tool',
    'llm.input_messages.3.message.tool_call_id': 'c1',
    'llm.input_messages.3.message.content': 'shipped',
    'llm.input_messages.0.message.role': 'system',
    'llm.input_messages.0.message.content': 'Be brief.',
    'llm.input_messages.1.message.role': 'user',
    'llm.input_messages.1.message.contents.0.message_content.type': 'text',
    'llm.input_messages.1.message.contents.0.message_content.text': 'Where is it?',
    'llm.input_messages.2.message.role': 'assistant',
    'llm.input_messages.2.message.tool_calls.0.tool_call.id': 'c1',
    'llm.input_messages.2.message.tool_calls.0.tool_call.function.name': 'order',
    'llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments': '{"id":"7"}',
    'llm.output_messages.0.message.role': 'assistant',
    'llm.output_messages.0.message.content': 'On its way.',
  },
  OpenLLMetry: {
    'llm.request.type': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.request.temperature': 0.2,
    'gen_ai.usage.prompt_tokens': 120,
    'gen_ai.usage.completion_tokens': 8,
    'gen_ai.usage.cache_read_input_tokens': 100,
    'llm.request.functions.0.name': 'order',
    'llm.request.functions.0.parameters': json(parameters),
    'gen_ai.prompt.0.role': 'system',
    'gen_ai.prompt.0.content': 'Be brief.',
    'gen_ai.prompt.1.role': 'user',
    'gen_ai.prompt.1.content': json([{ type: 'text', text: 'Where is it?' }]),
    'gen_ai.prompt.2.role': 'assistant',
    'gen_ai.prompt.2.tool_calls.0.id': 'c1',
    'gen_ai.prompt.2.tool_calls.0.name': 'order',
    'gen_ai.prompt.2.tool_calls.0.arguments': '{"id":"7"}',
    'gen_ai.prompt.3.role': 'tool',
    'gen_ai.prompt.3.tool_call_id': 'c1',
    'gen_ai.prompt.3.content': 'shipped',
    'gen_ai.completion.0.content': 'On its way.',
    'gen_ai.completion.0.finish_reason': 'stop',
  },
  'Vercel AI': {
    'ai.operationId': 'ai.streamText.doStream',
    'ai.model.id': 'gpt-4o',
    'gen_ai.request.temperature': 0.2,
    'ai.usage.inputTokens': 120,
    'ai.usage.outputTokens': 8,
    'gen_ai.usage.input_tokens': 120,
    'ai.usage.cachedInputTokens': 100,
    'ai.prompt.tools': [json({ type: 'function', name: 'order', inputSchema: parameters })],
    'ai.prompt.messages': json([
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: [{ type: 'text', text: 'Where is it?' }] },
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId: 'c1', toolName: 'order', input: { id: '7' } }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId: 'c1', output: { type: 'text', value: 'shipped' } }],
      },
    ]),
    'ai.response.text': 'On its way.',
    'ai.response.finishReason': 'stop',
  },
  Langfuse: {
    'langfuse.observation.type': 'generation',
    'langfuse.observation.model.name': 'gpt-4o',
    'langfuse.observation.model.parameters': json({ temperature: 0.2, tools: REQUEST.tools }),
    'langfuse.observation.usage_details': json({
      input: 20,
      input_cached_tokens: 100,
      output: 5,
      output_reasoning_tokens: 3,
      total: 128,
    }),
    'langfuse.observation.input': json(REQUEST.messages),
    'langfuse.observation.output': 'On its way.',
    'gen_ai.response.finish_reasons': ['stop'],
  },
};
const MAPPED = {
  type: 'llm',
  model: 'gpt-4o',
  input_tokens: 120,
  output_tokens: 8,
  cached_tokens: 100,
  finish_reason: 'stop',
  output: 'On its way.',
};

describe('span dialects', () => {
  it.each(Object.entries(CALLS))('reads a model call from %s', (_, attributes) => {
    const step = stepOf(attributes);
    expect(step).toMatchObject(MAPPED);
    expect(step.request).toEqual(REQUEST);
  });

  it('reads a model call from the older GenAI events', () => {
    const step = stepOf(genAi, {
      events: [
        ['gen_ai.system.message', { content: 'Be brief.' }],
        ['gen_ai.user.message', { content: json([{ text: 'Where is it?' }]) }],
        ['gen_ai.assistant.message', { tool_calls: json([call]) }],
        ['gen_ai.tool.message', { id: 'c1', content: 'shipped' }],
        ['gen_ai.choice', { finish_reason: 'stop', message: json([{ text: 'On its way.' }]) }],
      ],
    });
    expect(step).toMatchObject(MAPPED);
    expect(step.request).toEqual(REQUEST);
  });

  it.each([
    ['redacted text', { ...CALLS.OpenInference, 'llm.input_messages.0.message.content': '__REDACTED__' }, {}],
    ['dropped attributes', CALLS.OpenInference, { droppedAttributesCount: 1 }],
    ['messages cut short', { ...genAi, 'gen_ai.input.messages': '[{"role":"user","parts":[{"type":"te' }, {}],
    ['an image', { ...genAi, 'gen_ai.input.messages': [{ role: 'user', parts: [{ type: 'blob' }] }] }, {}],
    ['content capture off', { ...genAi, 'gen_ai.input.messages': [{ role: 'user', parts: [{ type: 'text' }] }] }, {}],
    ['tools that were used but not recorded', { ...CALLS.GenAI, 'gen_ai.tool.definitions': '[]' }, {}],
  ])('keeps no request for replay with %s', (_, attributes, rest) => {
    expect(stepOf(attributes, rest)).toMatchObject({ input_tokens: 120 });
    expect(stepOf(attributes, rest).request).toBeUndefined();
  });

  it("finds the provider's refusal and filter signals", () => {
    const refusal = [{ role: 'assistant', parts: [{ type: 'refusal', content: 'No.' }] }];
    expect(stepOf({ ...chat(1, 1), 'gen_ai.output.messages': refusal })).toMatchObject({ refused: true });
    const { 'llm.finish_reason': _, ...older } = CALLS.OpenInference;
    const filtered = json({ choices: [{ finish_reason: 'content_filter' }] });
    expect(stepOf({ ...older, 'output.value': filtered }).finish_reason).toBe('content_filter');
  });

  it.each([
    [{ 'ai.operationId': 'ai.generateObject.doGenerate', 'ai.response.object': '{"n":1}' }, true],
    [{ ...CALLS.GenAI, 'gen_ai.output.type': 'json' }, false],
    [CALLS.GenAI, null],
  ])('judges structured output only where it was asked for: %#', (attributes, valid) => {
    expect(runsOf([span({ id: 1, attributes })]).fingerprints[0]!.schema_valid).toBe(valid);
  });

  it('adds the cache to an input count that must have left it out', () => {
    const cache = { 'gen_ai.usage.cache_read.input_tokens': 900, 'gen_ai.usage.cache_creation.input_tokens': 50 };
    expect(stepOf({ ...chat(10, 1), ...cache }).input_tokens).toBe(960);
    expect(stepOf({ ...chat(960, 1), ...cache }).input_tokens).toBe(960);
  });

  it('leaves the usage of a stream that reported none unknown', () => {
    const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.response.time_to_first_chunk': 0.2 };
    expect(runsOf([span({ id: 1, attributes })]).fingerprints).toMatchObject([
      { input_tokens: null, cost_usd: null, safety_flagged: false },
    ]);
  });

  it.each([
    [
      { 'gen_ai.tool.name': 'roll', tool_arguments: '{}', tool_response: '4' },
      { type: 'tool', name: 'roll', output: '4' },
    ],
    [
      { 'ai.operationId': 'ai.toolCall', 'ai.toolCall.name': 'add' },
      { type: 'tool', name: 'add' },
    ],
    [
      { 'traceloop.span.kind': 'tool', 'traceloop.entity.name': 'add' },
      { type: 'tool', name: 'add' },
    ],
    [{ 'openinference.span.kind': 'RERANKER' }, { type: 'retrieval' }],
    [{ 'db.system': 'qdrant' }, { type: 'retrieval' }],
    [{ 'gen_ai.operation.name': 'search_memory' }, { type: 'memory' }],
    [{ 'gen_ai.operation.name': 'guardrail.run', 'gen_ai.guardrail.status': 'FAILED' }, { status: 'blocked' }],
    [
      { 'gen_ai.request.model': 'titan-embed-v2', 'gen_ai.usage.input_tokens': 6 },
      { type: 'custom', input_tokens: 6 },
    ],
  ])('reads %j', (attributes, expected) => {
    expect(stepOf(attributes)).toMatchObject(expected);
  });

  it("takes versions from spans before the resource's", () => {
    const attributes = {
      ...chat(1, 1),
      'gen_ai.agent.version': '3',
      metadata: json({ prompt_version: 18, tier: 'gold' }),
    };
    const resource = {
      'service.version': '1',
      'deployment.environment.name': 'staging',
      'agentdrift.version.index': 'b',
    };
    expect(runsOf([span({ id: 1, attributes })], resource).traces).toMatchObject([
      {
        versions: { agent_version: '3', prompt_version: '18', environment: 'staging', index: 'b' },
        metadata: { tier: 'gold' },
      },
    ]);
  });

  it('scores a run from its own evaluation, and a linked run from a later one', () => {
    const events = [['gen_ai.evaluation.result', { 'gen_ai.evaluation.score.value': 4 }]];
    expect(runsOf([span({ id: 1, attributes: chat(1, 1), events })]).traces).toMatchObject([{ eval_score: 4 }]);
    const judged = 'ab'.repeat(16);
    const attributes = { 'evaluations.0.evaluation.score': 0.5, 'evaluations.0.evaluation.name': 'tone' };
    const later = span({ id: 1, attributes, links: [{ traceId: judged, spanId: spanId(1) }] });
    expect(mapSpans(decodeOtlpJson(exportOf([later]))).scores).toEqual([{ run_id: judged, score: 0.5 }]);
  });

  it('cuts a long answer, and remembers its length', () => {
    const step = stepOf({ ...chat(1, 1), 'gen_ai.completion': 'x'.repeat(50_000) });
    expect(step).toMatchObject({ cut: true, output_chars: 50_000 });
  });

  it('makes a valid run whatever the known attributes hold', () => {
    const keys = DIALECTS.flatMap(({ fields = {}, versions = {}, families = {} }) => [
      ...Object.values({ ...fields, ...versions }).flat(),
      ...Object.values<string[]>(families).flatMap((prefixes) => prefixes.map((prefix) => `${prefix}0.content`)),
    ]);
    const junk = fc.oneof(
      fc.json({ maxDepth: 3 }),
      fc.string({ maxLength: 400, size: 'max' }),
      fc.double(),
      fc.boolean(),
    );
    fc.assert(
      fc.property(fc.dictionary(fc.constantFrom(...keys), junk, { maxKeys: 30, size: 'max' }), (attributes) => {
        expect(stepOf({ ...attributes, 'openinference.span.kind': 'LLM' }).type).toBe('llm');
      }),
      { seed: 11, numRuns: 300 },
    );
  });
});
