import { type Message, type MessageEvent, readMessage, readMessageEvent } from './anthropic.js';
import { Completion } from './completion.js';
import { type ChatChunk, readChat } from './openai-chat.js';
import { type ModelResponse, readResponse, readResponseEvent } from './openai-responses.js';

/** Adds a provider's response, or a chunk of its stream, to the completion. False if the value is neither. */
export function readInto(completion: Completion, value: unknown): boolean {
  try {
    const { choices, object, type } = value as { choices?: unknown; object?: unknown; type?: unknown };
    if (Array.isArray(choices)) readChat(completion, value as ChatChunk);
    else if (object === 'response') readResponse(completion, value as ModelResponse);
    else if (type === 'message') readMessage(completion, value as Message);
    else if (typeof type !== 'string') return false;
    else if (type.startsWith('response.')) readResponseEvent(completion, value as { type: string });
    else if (/^(message|content_block)_/.test(type)) readMessageEvent(completion, value as MessageEvent);
    else return false;
    return true;
  } catch {
    return false;
  }
}

export function readCompletion(value: unknown): Completion | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const completion = new Completion();
  return readInto(completion, value) ? completion : undefined;
}
