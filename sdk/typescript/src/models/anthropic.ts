import type { Completion } from './completion.js';
import { type ProviderUsage, readTokens } from './usage.js';

interface Block {
  type?: string;
  text?: string;
  name?: string;
  input?: unknown;
}

interface Stop {
  stop_reason?: string | null;
  stop_details?: { category?: string | null } | null;
}

export interface Message extends Stop {
  model?: string;
  content?: Block[];
  usage?: ProviderUsage;
}

export interface MessageEvent {
  type: string;
  index: number;
  message?: Message;
  content_block?: Block;
  delta?: Stop & { text?: string; partial_json?: string };
  usage?: ProviderUsage;
}

const usageSoFar = new WeakMap<Completion, ProviderUsage | undefined>();

function readBlock(completion: Completion, block: Block, index: number): void {
  if (block.type === 'text') completion.text += block.text ?? '';
  if (block.type === 'tool_use') completion.calls.set(index, { name: block.name ?? '', arguments: block.input });
}

function readStop(completion: Completion, stop: Stop, usage: ProviderUsage | undefined): void {
  if (!stop.stop_reason) return;
  Object.assign(completion.usage, readTokens(usage));
  completion.usage.refused = stop.stop_reason === 'refusal';
  completion.usage.safetyFlagged = Boolean(stop.stop_details?.category);
  completion.finish(stop.stop_reason);
}

export function readMessage(completion: Completion, message: Message): void {
  completion.usage = { provider: 'anthropic', model: message.model };
  message.content?.forEach((block, index) => readBlock(completion, block, index));
  readStop(completion, message, message.usage);
}

export function readMessageEvent(completion: Completion, event: MessageEvent): void {
  const { message, content_block: block, delta, index } = event;
  if (message) {
    readMessage(completion, message);
    usageSoFar.set(completion, message.usage);
  } else if (block) {
    readBlock(completion, block, index);
  } else if (event.type === 'message_delta') {
    // The counts are cumulative, and those that have not changed may be null.
    const changed = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
    usageSoFar.set(completion, { ...usageSoFar.get(completion), ...Object.fromEntries(changed) });
    readStop(completion, delta ?? {}, usageSoFar.get(completion));
  } else if (delta?.text) {
    completion.text += delta.text;
  } else if (delta?.partial_json && completion.calls.has(index)) {
    completion.addToCall(index, undefined, delta.partial_json);
  }
}
