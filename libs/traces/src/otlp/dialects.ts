import type { SpanType } from '@agentdrift/contracts';

/**
 * What a span does in a run. An `agent` can be the root of a run; a `chain` only groups steps; an `embedding` is a
 * model call that writes no answer; `ignored` is known to be no part of a run.
 */
export type Role = Exclude<SpanType, 'custom'> | 'agent' | 'chain' | 'embedding' | 'ignored';

export type Field =
  | 'agent'
  | 'name'
  | 'model'
  | 'requestedModel'
  | 'provider'
  /** The `user` of the request to the provider. */
  | 'requestUser'
  | 'inputTokens'
  | 'outputTokens'
  | 'cacheReadTokens'
  | 'cacheWriteTokens'
  | 'disjointUsage'
  | 'cost'
  | 'inputCost'
  | 'outputCost'
  | 'costDetails'
  | 'finishReason'
  | 'responseId'
  | 'streamed'
  | 'verdict'
  | 'input'
  | 'output'
  | 'system'
  | 'inputMessages'
  | 'outputMessages'
  | 'outputText'
  | 'outputObject'
  | 'outputToolCalls'
  | 'outputType'
  | 'tools'
  | 'parameters'
  | 'metadata';

/** Lists and records that a dialect spreads over many attributes, such as `llm.input_messages.0.message.role`. */
export type Family =
  | 'inputMessages'
  | 'outputMessages'
  | 'tools'
  | 'parameters'
  | 'metadata'
  /** Values of the user's choosing, of which only a conversation's or a user's id is read. */
  | 'context'
  | 'versions'
  | 'scores';

export interface Dialect {
  /** The attribute that says what a span is, and the role for each of its values. */
  roles?: [attribute: string, roles: Record<string, Role>][];
  /** The attributes that may hold each field. The first one present is used; they are never added up. */
  fields?: Partial<Record<Field, string[]>>;
  /** The prefixes of each family's attributes. */
  families?: Partial<Record<Family, string[]>>;
  versions?: Record<string, string[]>;
  /** The attributes that hold the conversation and the user. They are kept as metadata too, under these names. */
  metadata?: { session_id?: string[]; user_id?: string[] };
}

const under = (prefix: string, ...names: string[]): string[] => names.map((name) => `${prefix}.${name}`);
const all = (role: Role, ...values: string[]): Record<string, Role> =>
  Object.fromEntries(values.map((value) => [value, role]));

const AGENT_DRIFT: Dialect = {
  fields: { agent: ['agentdrift.agent'] },
  families: { versions: ['agentdrift.version.'], metadata: ['agentdrift.metadata.'] },
  metadata: { session_id: ['agentdrift.conversation_id'], user_id: ['agentdrift.user_id'] },
};

const OPEN_INFERENCE: Dialect = {
  roles: [
    [
      'openinference.span.kind',
      {
        ...all('retrieval', 'RETRIEVER', 'RERANKER'),
        ...all('chain', 'CHAIN', 'PROMPT'),
        AGENT: 'agent',
        LLM: 'llm',
        TOOL: 'tool',
        GUARDRAIL: 'guardrail',
        EMBEDDING: 'embedding',
        EVALUATOR: 'ignored',
      },
    ],
  ],
  fields: {
    agent: ['agent.name'],
    name: ['tool.name'],
    model: ['llm.model_name', 'embedding.model_name'],
    provider: ['llm.provider', 'llm.system'],
    inputTokens: ['llm.token_count.prompt'],
    outputTokens: ['llm.token_count.completion'],
    cacheReadTokens: ['llm.token_count.prompt_details.cache_read'],
    cacheWriteTokens: ['llm.token_count.prompt_details.cache_write'],
    cost: ['llm.cost.total'],
    finishReason: ['llm.finish_reason'],
    input: ['input.value'],
    output: ['output.value'],
    parameters: ['llm.invocation_parameters'],
    metadata: ['metadata'],
  },
  families: {
    inputMessages: ['llm.input_messages.'],
    outputMessages: ['llm.output_messages.'],
    tools: ['llm.tools.'],
    scores: ['evaluations.', 'trace.evaluations.'],
  },
  versions: { prompt_version: ['llm.prompt_template.version'] },
};

const LANGFUSE: Dialect = {
  roles: [
    [
      'langfuse.observation.type',
      {
        ...all('chain', 'span', 'chain'),
        ...all('ignored', 'event', 'evaluator'),
        agent: 'agent',
        generation: 'llm',
        tool: 'tool',
        retriever: 'retrieval',
        guardrail: 'guardrail',
        embedding: 'embedding',
      },
    ],
  ],
  fields: {
    agent: ['langfuse.trace.name'],
    model: ['langfuse.observation.model.name'],
    disjointUsage: ['langfuse.observation.usage_details'],
    costDetails: ['langfuse.observation.cost_details'],
    verdict: ['langfuse.observation.level'],
    input: ['langfuse.observation.input'],
    output: ['langfuse.observation.output'],
    parameters: ['langfuse.observation.model.parameters'],
  },
  families: { metadata: ['langfuse.trace.metadata.'], context: ['langfuse.observation.metadata.'] },
  versions: {
    agent_version: under('langfuse', 'version', 'release'),
    prompt_version: ['langfuse.observation.prompt.version'],
    environment: ['langfuse.environment'],
  },
  metadata: { session_id: ['langfuse.session.id'], user_id: ['langfuse.user.id'] },
};

/** Up to version 6, and the legacy integration. Version 7 uses the GenAI names. */
const VERCEL_AI: Dialect = {
  roles: [
    [
      'ai.operationId',
      {
        ...all('agent', ...under('ai', 'generateText', 'streamText', 'generateObject', 'streamObject')),
        ...all('llm', ...under('ai', 'generateText.doGenerate', 'generateObject.doGenerate')),
        ...all('llm', ...under('ai', 'streamText.doStream', 'streamObject.doStream')),
        ...all('chain', 'ai.embed', 'ai.embedMany'),
        ...all('embedding', 'ai.embed.doEmbed', 'ai.embedMany.doEmbed'),
        'ai.toolCall': 'tool',
      },
    ],
  ],
  fields: {
    agent: ['ai.telemetry.functionId'],
    name: ['ai.toolCall.name'],
    model: ['ai.response.model'],
    requestedModel: ['ai.model.id'],
    provider: ['ai.model.provider'],
    inputTokens: under('ai.usage', 'inputTokens', 'promptTokens', 'tokens'),
    outputTokens: under('ai.usage', 'outputTokens', 'completionTokens'),
    cacheReadTokens: under('ai.usage', 'cachedInputTokens', 'inputTokenDetails.cacheReadTokens'),
    cacheWriteTokens: ['ai.usage.inputTokenDetails.cacheWriteTokens'],
    finishReason: ['ai.response.finishReason'],
    streamed: ['ai.response.msToFirstChunk'],
    input: ['ai.toolCall.args', 'ai.prompt'],
    output: ['ai.toolCall.result'],
    inputMessages: ['ai.prompt.messages'],
    outputText: ['ai.response.text'],
    outputObject: ['ai.response.object'],
    outputToolCalls: ['ai.response.toolCalls'],
    tools: ['ai.prompt.tools'],
  },
  families: { metadata: ['ai.telemetry.metadata.'], context: ['ai.settings.context.'] },
};

const OPEN_LLMETRY: Dialect = {
  roles: [
    ['traceloop.span.kind', { workflow: 'agent', agent: 'agent', task: 'chain', tool: 'tool' }],
    ['llm.request.type', { chat: 'llm', completion: 'llm', rerank: 'retrieval', embedding: 'embedding' }],
    ['db.system', all('retrieval', 'chroma', 'lancedb', 'marqo', 'milvus', 'pinecone', 'qdrant', 'weaviate')],
  ],
  fields: {
    agent: ['traceloop.workflow.name'],
    name: ['traceloop.entity.name'],
    requestUser: ['gen_ai.user', 'llm.user'],
    cacheReadTokens: ['gen_ai.usage.cache_read_input_tokens'],
    cacheWriteTokens: ['gen_ai.usage.cache_creation_input_tokens'],
    finishReason: ['gen_ai.response.finish_reason', 'llm.response.finish_reason', 'gen_ai.completion.0.finish_reason'],
    streamed: ['llm.is_streaming', 'gen_ai.is_streaming'],
    verdict: ['gen_ai.guardrail.status'],
    input: ['traceloop.entity.input'],
    output: ['traceloop.entity.output'],
  },
  families: {
    inputMessages: ['gen_ai.prompt.'],
    outputMessages: ['gen_ai.completion.'],
    tools: ['llm.request.functions.'],
    metadata: ['traceloop.association.properties.'],
  },
  versions: { prompt_version: ['traceloop.prompt.version'], agent_version: ['traceloop.entity.version'] },
};

const GEN_AI: Dialect = {
  roles: [
    [
      'gen_ai.operation.name',
      {
        ...all('agent', 'invoke_agent', 'invoke_workflow'),
        ...all('llm', 'chat', 'text_completion', 'generate_content', 'call_llm'),
        ...all('guardrail', 'run_guardrail', 'apply_guardrail', 'guardrail.run'),
        ...all('memory', 'search_memory', 'create_memory', 'update_memory', 'upsert_memory', 'delete_memory'),
        ...all('ignored', 'create_agent', 'guard'),
        execute_tool: 'tool',
        retrieval: 'retrieval',
        embeddings: 'embedding',
      },
    ],
  ],
  fields: {
    agent: ['gen_ai.agent.name', 'gen_ai.workflow.name'],
    name: ['gen_ai.tool.name', 'gen_ai.guardrail.name', 'gen_ai.data_source.id'],
    model: ['gen_ai.response.model'],
    requestedModel: ['gen_ai.request.model'],
    provider: ['gen_ai.provider.name', 'gen_ai.system'],
    inputTokens: under('gen_ai.usage', 'input_tokens', 'prompt_tokens'),
    outputTokens: under('gen_ai.usage', 'output_tokens', 'completion_tokens'),
    cacheReadTokens: ['gen_ai.usage.cache_read.input_tokens'],
    cacheWriteTokens: under('gen_ai.usage', 'cache_write.input_tokens', 'cache_creation.input_tokens'),
    cost: ['gen_ai.usage.cost'],
    inputCost: ['gen_ai.usage.input_cost'],
    outputCost: ['gen_ai.usage.output_cost'],
    finishReason: ['gen_ai.response.finish_reasons'],
    responseId: ['gen_ai.response.id'],
    streamed: under('gen_ai', 'request.stream', 'response.time_to_first_chunk', 'client.operation.time_to_first_chunk'),
    verdict: ['gen_ai.tool.status'],
    input: under('gen_ai', 'tool.call.arguments', 'tool.args', 'retrieval.query.text', 'prompt'),
    output: under('gen_ai', 'tool.call.result', 'retrieval.documents', 'completion', 'output'),
    system: ['gen_ai.system_instructions'],
    inputMessages: ['gen_ai.input.messages'],
    outputMessages: ['gen_ai.output.messages'],
    outputType: ['gen_ai.output.type'],
    tools: ['gen_ai.tool.definitions'],
  },
  families: { parameters: ['gen_ai.request.'] },
  versions: { agent_version: ['gen_ai.agent.version'], prompt_version: ['gen_ai.prompt.version'] },
  metadata: { session_id: ['gen_ai.conversation.id'] },
};

const PYDANTIC_AI: Dialect = {
  fields: {
    agent: ['agent_name'],
    inputTokens: ['gen_ai.aggregated_usage.input_tokens'],
    outputTokens: ['gen_ai.aggregated_usage.output_tokens'],
    cacheReadTokens: under('gen_ai.usage.details', 'cache_read_tokens', 'cache_read_input_tokens'),
    cost: ['operation.cost'],
    input: ['tool_arguments'],
    output: ['tool_response', 'final_result'],
  },
};

/** LangSmith and Mastra use the GenAI attributes, and add only a prefix for the user's own metadata. */
const LANGSMITH: Dialect = { families: { context: ['langsmith.metadata.'] } };
const MASTRA: Dialect = { families: { context: ['mastra.metadata.'] } };

const OPEN_TELEMETRY: Dialect = {
  versions: {
    agent_version: ['agent_version', 'service.version'],
    prompt_version: ['prompt_version'],
    tool_version: ['tool_version'],
    retriever_version: ['retriever_version'],
    git_commit: ['git_commit', 'vcs.ref.head.revision', 'vcs.repository.ref.revision', 'git.commit.sha'],
    environment: ['deployment.environment.name', 'deployment.environment'],
  },
  metadata: { session_id: ['session.id'], user_id: ['user.id', 'enduser.id', 'enduser.pseudo.id', 'user.hash'] },
};

/** In order of precedence, for a span that has the attributes of several dialects. */
export const DIALECTS = [
  AGENT_DRIFT,
  OPEN_INFERENCE,
  VERCEL_AI,
  GEN_AI,
  OPEN_LLMETRY,
  LANGFUSE,
  PYDANTIC_AI,
  LANGSMITH,
  MASTRA,
  OPEN_TELEMETRY,
];
