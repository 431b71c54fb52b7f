import type { Usage } from './usage.js';

export interface ToolCall {
  name: string;
  /** JSON text, or the value itself. */
  arguments: unknown;
}

/** A model's answer, whichever provider gave it, whole or so far. */
export class Completion {
  text = '';
  /** By the provider's index. */
  readonly calls = new Map<number, ToolCall>();
  usage: Usage = {};
  /** The provider reported a failure inside an answer that was itself delivered. */
  failure: string | undefined;

  get output(): unknown {
    if (this.calls.size === 0) return this.text || undefined;
    const calls = Array.from(this.calls.values(), (call) => ({ name: call.name, arguments: parsed(call.arguments) }));
    return this.text ? { content: this.text, tool_calls: calls } : { tool_calls: calls };
  }

  addToCall(index: number, name: string | undefined, json: string | undefined): void {
    const call = this.calls.get(index);
    const earlier = typeof call?.arguments === 'string' ? call.arguments : '';
    this.calls.set(index, { name: name || call?.name || '', arguments: earlier + (json ?? '') });
  }

  refuse(text: string): void {
    this.text += text;
    this.usage.refused = true;
  }

  finish(reason: string): void {
    this.usage.finishReason = reason;
    this.usage.refused ??= false;
    this.usage.safetyFlagged ??= reason === 'content_filter';
  }
}

function parsed(json: unknown): unknown {
  if (typeof json !== 'string') return json;
  try {
    return JSON.parse(json || '{}');
  } catch {
    return json;
  }
}
