import { isObject, type JsonObject } from './json-value.js';

/** What a model's output holds, whichever provider's shape it was recorded in. */
export interface Answer {
  text?: string;
  /** The provider marked the answer as a refusal. */
  refused?: true;
  finishReason?: string;
  callsTools?: true;
}

const TEXT_PARTS = new Set<unknown>([undefined, 'text', 'output_text', 'message', 'ai', 'model']);
const TOOL_CALL_PARTS = new Set<unknown>(['tool_use', 'tool_call', 'tool-call', 'function_call']);
const ASSISTANT_ROLES = new Set<unknown>([undefined, null, 'assistant', 'model', 'ai']);
/** A Gemini response is the deepest: candidates, one candidate, its content, its parts, one part, its text. */
const DEEPEST_TEXT = 6;

const firstOf = (list: unknown): unknown => (Array.isArray(list) ? list[0] : undefined);

function readObject(item: JsonObject, answer: Answer, depth: number): void {
  if (!ASSISTANT_ROLES.has(item.role) || item.thought === true) return;
  const cutShort = isObject(item.incomplete_details) ? item.incomplete_details.reason : undefined;
  const finish = item.finish_reason ?? item.stop_reason ?? item.finishReason ?? item.stopReason ?? cutShort;
  if (typeof finish === 'string') answer.finishReason = finish;
  if (TOOL_CALL_PARTS.has(item.type) || firstOf(item.tool_calls ?? item.toolCalls)) answer.callsTools = true;
  if (typeof item.refusal === 'string' && item.refusal !== '') {
    answer.refused = true;
    return read(item.refusal, answer, depth);
  }
  const inner = firstOf(item.choices ?? item.candidates) ?? item.message;
  if (inner != null) return read(inner, answer, depth + 1);
  if (!TEXT_PARTS.has(item.type)) return;
  // The Responses API has its settings in `text`, and its answer in `output`.
  const text = typeof item.text === 'string' ? item.text : undefined;
  read(item.output ?? text ?? item.content ?? item.parts ?? item.output_text, answer, depth + 1);
}

function read(value: unknown, answer: Answer, depth: number): void {
  if (typeof value === 'string') answer.text = (answer.text ?? '') + value;
  else if (depth > DEEPEST_TEXT) return;
  else if (Array.isArray(value)) for (const item of value) read(item, answer, depth + 1);
  else if (isObject(value)) readObject(value, answer, depth);
}

/** Reads plain text, `{content, tool_calls}`, and the responses, messages and parts of the common providers. */
export function readAnswer(output: unknown): Answer {
  const answer: Answer = {};
  // A list of numbers or records is data, and a list of bare strings is not one answer.
  if (!Array.isArray(output) || isObject(output[0])) read(output, answer, 0);
  if (answer.callsTools && answer.text === '') answer.text = undefined;
  return answer;
}

/** The completion text in a model span's output, or undefined if it holds none. */
export const answerText = (output: unknown): string | undefined =>
  typeof output === 'string' ? output : readAnswer(output).text;
