import type { Completion } from './completion.js';
import { type ProviderUsage, readTokens } from './usage.js';

interface Call {
  name?: string;
  arguments?: string;
  input?: string;
}

interface Message {
  content?: string | null;
  refusal?: string | null;
  tool_calls?: { index?: number; function?: Call; custom?: Call }[];
  function_call?: Call;
}

export interface ChatChunk {
  model?: string;
  usage?: ProviderUsage;
  choices: { index?: number; message?: Message; delta?: Message; finish_reason?: string | null }[];
}

/** A whole chat completion reads like a stream of one chunk. Only the first choice is kept. */
export function readChat(completion: Completion, { model, usage, choices }: ChatChunk): void {
  completion.usage.provider = 'openai';
  if (model) completion.usage.model = model;
  if (usage) Object.assign(completion.usage, readTokens(usage));
  const choice = choices.find(({ index }) => !index);
  const message = choice?.message ?? choice?.delta;
  if (typeof message?.content === 'string') completion.text += message.content;
  if (message?.refusal) completion.refuse(message.refusal);
  const calls = message?.function_call ? [{ function: message.function_call }] : (message?.tool_calls ?? []);
  calls.forEach((each: NonNullable<Message['tool_calls']>[number], position) => {
    const call = each.function ?? each.custom;
    completion.addToCall(each.index ?? position, call?.name, call?.arguments ?? call?.input);
  });
  if (choice?.finish_reason) completion.finish(choice.finish_reason);
}
