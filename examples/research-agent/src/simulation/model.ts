import { llm } from '@agentdrift/sdk';
import type { World } from './world.js';

const CHARS_PER_TOKEN = 4;
const FIRST_TOKEN_MS = 420;
const MS_PER_TOKEN = 11;

export interface ToolCall {
  id: string;
  type: 'function';
  function: { name: string; arguments: string };
}

export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string | null;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

export interface ChatRequest {
  model: string;
  messages: Message[];
  tools: object[];
}

export interface ChatResponse {
  model: string;
  choices: [{ message: Message; finish_reason: string }];
  usage: { prompt_tokens: number; completion_tokens: number };
}

export type Reply = { text: string } | { tool: string; args: object };

const countTokens = (value: unknown): number => Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN);

function toMessage(reply: Reply, callId: string): Message {
  if ('text' in reply) return { role: 'assistant', content: reply.text };
  const called = { name: reply.tool, arguments: JSON.stringify(reply.args) };
  return { role: 'assistant', content: null, tool_calls: [{ id: callId, type: 'function', function: called }] };
}

/** A model that answers in OpenAI's chat format with what `decide` says, at a realistic pace and token count. */
export function simulatedModel(world: World, decide: () => Reply, pace = 1): (request: ChatRequest) => ChatResponse {
  return llm('chat', (request: ChatRequest): ChatResponse => {
    const message = toMessage(decide(), `call_${world.random.hex(8)}`);
    const usage = { prompt_tokens: countTokens(request), completion_tokens: countTokens(message) };
    world.take(pace * (FIRST_TOKEN_MS + usage.completion_tokens * MS_PER_TOKEN), 0.25);
    const choice = { message, finish_reason: message.tool_calls ? 'tool_calls' : 'stop' };
    return { model: request.model, choices: [choice], usage };
  });
}
