import type { Span } from '@agentdrift/contracts';
import { answerText } from '../answer.js';
import { fromJson, isObject, type JsonObject } from '../json-value.js';
import { type ChatMessage, chatTools, Transcript } from './chat-messages.js';
import { type NormalisedAttributes, unflattenList } from './normalise-attributes.js';
import type { OtlpEvent, OtlpSpan } from './otlp-span.js';

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const FINISH_REASON = /"(?:finish|stop)_reason": ?"(\w+)"/;

/** The settings that shape an answer, under their names in OpenAI's chat API. */
const PARAMETERS = new Map<string, string>([
  ...['temperature', 'top_p', 'max_tokens', 'max_completion_tokens', 'seed', 'stop', 'reasoning_effort']
    .concat('frequency_penalty', 'presence_penalty', 'response_format', 'tool_choice', 'parallel_tool_calls')
    .map((name): [string, string] => [name, name]),
  ['stop_sequences', 'stop'],
  ['max_output_tokens', 'max_completion_tokens'],
]);

const asksForJson = ({ fields }: NormalisedAttributes): boolean =>
  fields.outputType === 'json' || fields.outputObject !== undefined;

function eventMessage({ attributes }: OtlpEvent): JsonObject {
  const { message, id, ...rest } = Object.fromEntries(attributes);
  const inner = fromJson(message);
  return isObject(inner) ? { ...rest, ...inner } : { content: message, tool_call_id: id, ...rest };
}

function prompt({ fields, families }: NormalisedAttributes, events: OtlpEvent[]): Transcript {
  const transcript = new Transcript();
  if (fields.system !== undefined) {
    const parts = fromJson(fields.system);
    transcript.add({ parts: Array.isArray(parts) ? parts : fields.system }, 'system');
  }
  const instructions = transcript.messages.length;
  const messages = fields.inputMessages ?? unflattenList(families.inputMessages);
  if (messages !== undefined) transcript.addAll(messages, 'user');
  for (const event of messages === undefined ? events : []) {
    const role = MESSAGE_EVENT.exec(event.name)?.[1];
    if (role) transcript.add(eventMessage(event), role);
  }
  if (transcript.messages.length === instructions) {
    const raw = fromJson(fields.input);
    const listed = isObject(raw) ? raw.messages : raw;
    if (Array.isArray(listed)) transcript.addAll(listed, 'user');
  }
  transcript.whole &&= transcript.messages.length > instructions;
  return transcript;
}

function completion({ fields, families }: NormalisedAttributes, events: OtlpEvent[]): Transcript {
  const transcript = new Transcript();
  const messages = fields.outputMessages ?? unflattenList(families.outputMessages);
  if (messages !== undefined) return transcript.addAll(messages, 'assistant');
  const choice = events.find(({ name }) => name === 'gen_ai.choice');
  const flat = { parts: [fields.outputText ?? fields.outputObject ?? []].flat(), tool_calls: fields.outputToolCalls };
  return transcript.add(choice ? eventMessage(choice) : flat, 'assistant');
}

/**
 * Merges a response's messages, which are alternative choices or separate parts, into the first text and every tool
 * call.
 */
function outputOf(messages: ChatMessage[]): unknown {
  const content = messages.find((message) => message.content !== null)?.content ?? null;
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  return calls.length > 0 ? { content, tool_calls: calls } : (content ?? undefined);
}

/** A provider's whole response, or else plain text, which may well be JSON that the model wrote. */
function rawOutput(output: unknown): unknown {
  const parsed = fromJson(output);
  const isResponse = isObject(parsed) && (parsed.choices ?? parsed.candidates ?? parsed.role ?? parsed.object) != null;
  return isResponse ? parsed : output;
}

/** OpenInference has long left the finish reason inside the provider's response. */
const finishReasonIn = (response: unknown): string | undefined =>
  typeof response === 'string' ? FINISH_REASON.exec(response)?.[1] : undefined;

function settings({ fields, families }: NormalisedAttributes): JsonObject {
  const recorded = fromJson(fields.parameters);
  const flattened = Object.fromEntries((families.parameters ?? []).map(([path, value]) => [path.join('.'), value]));
  return isObject(recorded) ? { ...flattened, ...recorded } : flattened;
}

/** Rebuilds the request for replay. Undefined unless all of its messages and tools were captured. */
function request(
  normalised: NormalisedAttributes,
  sent: JsonObject,
  messages: ChatMessage[],
  usesTools: boolean,
): JsonObject | undefined {
  const { fields, families } = normalised;
  const definitions = fields.tools ?? unflattenList(families.tools) ?? sent.tools;
  const tools = definitions === undefined ? [] : chatTools(definitions);
  const model = fields.requestedModel ?? sent.model ?? fields.model;
  if (!tools || (usesTools && tools.length === 0) || typeof model !== 'string') return undefined;
  const whole: JsonObject = { model, messages };
  if (tools.length > 0) whole.tools = tools;
  if (asksForJson(normalised)) whole.response_format = { type: 'json_object' };
  for (const name in sent) {
    const parameter = PARAMETERS.get(name);
    if (parameter && sent[name] != null) whole[parameter] = sent[name];
  }
  return whole;
}

/** Fills in a model span's prompt, answer and request. With a request, `input` is only the newest message. */
export function addModelCall(
  span: Span,
  normalised: NormalisedAttributes,
  { events, droppedAttributes }: OtlpSpan,
): void {
  const { fields } = normalised;
  const asked = prompt(normalised, events);
  const answered = completion(normalised, events);
  const sent = settings(normalised);
  span.output = outputOf(answered.messages) ?? rawOutput(fields.output);
  const callsTools = (messages: ChatMessage[]): boolean => messages.some((message) => message.tool_calls);
  if (asked.whole && !normalised.redacted && droppedAttributes === 0) {
    span.request = request(
      normalised,
      sent,
      asked.messages,
      callsTools(asked.messages) || callsTools(answered.messages),
    );
  }
  if (span.request) span.input = asked.messages.at(-1)!.content ?? undefined;
  else span.input = asked.messages.length > 0 ? asked.messages : (fields.inputMessages ?? fields.input);
  if (answered.refused) span.refused = true;
  const finishReason = [fields.finishReason ?? answered.finishReason ?? finishReasonIn(fields.output)].flat()[0];
  if (typeof finishReason === 'string') span.finish_reason = finishReason;
  const streamed = fields.streamed ?? sent.stream;
  if (streamed !== undefined) span.streamed = streamed !== false;
  if (asksForJson(normalised) && !span.request && answered.messages.length > 0 && !callsTools(answered.messages)) {
    span.schema_valid = fromJson(answerText(span.output)) !== undefined;
  }
}
