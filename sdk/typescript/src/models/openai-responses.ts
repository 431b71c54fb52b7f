import type { Completion } from './completion.js';
import { type ProviderUsage, readTokens } from './usage.js';

interface Item {
  type: string;
  name?: string;
  arguments?: string;
  input?: string;
  content?: { type: string; text?: string; refusal?: string }[];
}

export interface ModelResponse {
  model?: string;
  status?: string;
  incomplete_details?: { reason?: string } | null;
  error?: { message?: string } | null;
  output?: Item[];
  usage?: ProviderUsage;
}

export interface ResponseEvent {
  type: string;
  response?: ModelResponse;
  delta?: string;
}

export function readResponse(completion: Completion, response: ModelResponse): void {
  const { model, status } = response;
  completion.usage = { provider: 'openai', model };
  if (status === 'in_progress' || status === 'queued') return;
  Object.assign(completion.usage, readTokens(response.usage));
  completion.text = '';
  response.output?.forEach((item, index) => {
    if (item.type === 'function_call' || item.type === 'custom_tool_call') {
      completion.calls.set(index, { name: item.name ?? '', arguments: item.arguments ?? item.input });
    }
    for (const part of item.content ?? []) {
      if (part.type === 'output_text') completion.text += part.text ?? '';
      if (part.type === 'refusal') completion.refuse(part.refusal ?? '');
    }
  });
  if (status === 'failed') completion.failure = response.error?.message ?? 'the response failed';
  completion.finish(response.incomplete_details?.reason ?? status ?? 'completed');
}

/** The last event holds the whole response. The deltas count only for a stream that is cut short. */
export function readResponseEvent(completion: Completion, event: ResponseEvent): void {
  if (event.response) readResponse(completion, event.response);
  else if (event.type === 'response.output_text.delta') completion.text += event.delta ?? '';
}
