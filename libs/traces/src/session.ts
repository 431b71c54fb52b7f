import { type CallAnswer, type CallMeasures, LIMITS, type Span } from '@agentdrift/contracts';
import { readAnswer } from './answer.js';
import { fingerprintTrace } from './fingerprint.js';
import { CUT_MARK } from './fit.js';
import { storableName } from './identifier.js';
import { fromJson, isObject, type JsonObject, objectsIn } from './json-value.js';
import { askedFormat } from './structured-output.js';

/** One model call, whole, so that it can be sent again. */
export interface Session {
  run_id: string;
  span_id: string;
  environment: string;
  /** The model named in the request. */
  model: string;
  request: JsonObject;
  answer: CallAnswer;
  measures: CallMeasures;
}

const TOOL_CALL_PARTS = new Set<unknown>(['tool_use', 'tool_call', 'tool-call', 'function_call', 'custom_tool_call']);
/** The types of tool that the caller runs. The provider runs any other type itself. */
const CLIENT_SIDE_TOOL = /^(function|custom|(bash|text_editor|computer|memory)_\d+)$/;
const SERVER_SIDE_TOOL_SETTINGS = ['mcp_servers', 'container', 'web_search_options'];
/** With any of these, part of the prompt is on the provider's side. */
const STORED_PROMPT_SETTINGS = ['previous_response_id', 'conversation', 'prompt'];

export const providerRunsTools = (request: JsonObject): boolean =>
  SERVER_SIDE_TOOL_SETTINGS.some((name) => request[name] != null) ||
  objectsIn(request.tools).some(({ type }) => typeof type === 'string' && !CLIENT_SIDE_TOOL.test(type));

function holdsWholePrompt(request: JsonObject): boolean {
  const prompt = request.messages ?? request.input;
  return (
    (Array.isArray(prompt) || (typeof prompt === 'string' && request.messages == null)) &&
    prompt.length > 0 &&
    STORED_PROMPT_SETTINGS.every((name) => request[name] == null) &&
    !objectsIn(prompt).some(({ type }) => type === 'item_reference')
  );
}

function toolCall(call: JsonObject): CallAnswer['tool_calls'] {
  const named = [call.function, call.custom].find(isObject) ?? call;
  const name = named.name ?? named.toolName;
  const given = named.arguments ?? named.input ?? named.args ?? {};
  return typeof name === 'string' ? [{ name, arguments: given === '' ? {} : (fromJson(given) ?? given) }] : [];
}

function toolCalls(output: unknown): CallAnswer['tool_calls'] {
  if (Array.isArray(output)) return output.flatMap(toolCalls);
  if (!isObject(output)) return [];
  if (TOOL_CALL_PARTS.has(output.type)) return toolCall(output);
  const inner = objectsIn(output.choices)[0] ?? output.message ?? output.output ?? output.content ?? output.parts;
  const listed = objectsIn(output.tool_calls ?? output.toolCalls ?? [output.function_call]);
  return [...toolCalls(inner), ...listed.flatMap(toolCall)];
}

/** The text and the tool calls of a model's output, in any provider's shape. */
export const callAnswer = (output: unknown): CallAnswer => ({
  text: readAnswer(output).text || null,
  tool_calls: toolCalls(output),
});

/**
 * Measures one model call as if it were a run. A recorded call and its replay must be measured the same way, so flags
 * that only the sender could set are derived from the answer instead.
 */
export function measureCall(span: Span, at: number): CallMeasures {
  const call = { ...span, parent_id: undefined, refused: span.refused || undefined, schema_valid: undefined };
  const run = fingerprintTrace({ run_id: '', agent: '', versions: {}, spans: [call] }, at);
  const { latency_ms, input_tokens, output_tokens, cost_usd, response_chars, refused, safety_flagged } = run;
  const sizes = { latency_ms, input_tokens, output_tokens, cost_usd, response_chars };
  return { ...sizes, refused: refused ?? false, safety_flagged, schema_valid: run.schema_valid };
}

/** A sender may record structured output already parsed. This turns it back into the JSON text that the model wrote. */
function asWritten(output: unknown, request: JsonObject): unknown {
  const { text, tool_calls } = callAnswer(output);
  const isValue =
    output != null && text === null && tool_calls.length === 0 && !(isObject(output) && 'usage' in output);
  return isValue && askedFormat(request) ? JSON.stringify(output) : output;
}

/** Undefined unless the call succeeded, was recorded whole, and can be sent again without running a tool. */
export function readSession(
  span: Span,
  at: number,
): Pick<Session, 'model' | 'request' | 'answer' | 'measures'> | undefined {
  const request = fromJson(span.request);
  if (span.type !== 'llm' || span.status !== 'success' || !isObject(request)) return undefined;
  const model = request.model ?? span.model;
  if (typeof model !== 'string' || !holdsWholePrompt(request) || providerRunsTools(request)) return undefined;
  const output = asWritten(span.output, request);
  const answer = callAnswer(output);
  if (answer.text === null ? answer.tool_calls.length === 0 : answer.text.endsWith(CUT_MARK)) return undefined;
  if (JSON.stringify(request).includes(`${CUT_MARK}"`)) return undefined;
  const measures = measureCall({ ...span, request, output, model: span.model ?? model }, at);
  return { model: storableName(model.slice(0, LIMITS.identifierChars)), request, answer, measures };
}

/** Up to `max` of the items, evenly spaced and starting with the first. */
export const evenlySpread = <Item>(items: readonly Item[], max: number): Item[] =>
  items.length <= max
    ? [...items]
    : Array.from({ length: max }, (_, at) => items[Math.floor((at * items.length) / max)]!);
