import {
  answerText,
  askedFormat,
  type ChatMessage,
  chatTools,
  fromJson,
  isObject,
  type JsonObject,
  objectsIn,
  Transcript,
} from '@agentdrift/traces';
import { CallError } from '../calls/call-error.js';
import { type Dialect, dialectOf } from './dialect.js';

const untranslatable = (what: string): CallError =>
  new CallError(`The session has ${what} that cannot be put into this target's API`);

export const isSystem = ({ role }: { role?: unknown }): boolean => role === 'system' || role === 'developer';

const objectAt = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** An item of the Responses API as a message. */
function fromItem(item: JsonObject): JsonObject[] {
  const { type, call_id: id, output } = item;
  if (type === 'reasoning') return [];
  if (type === 'function_call') return [{ role: 'assistant', tool_calls: [{ ...item, id }] }];
  return [type === 'function_call_output' ? { role: 'tool', tool_call_id: id, content: output } : item];
}

function withTextResults(message: JsonObject): JsonObject {
  if (!Array.isArray(message.content)) return message;
  const asText = (part: JsonObject): JsonObject => {
    if (objectsIn(part.content).some(({ type }) => type !== 'text')) throw untranslatable('an image or a file');
    return { ...part, content: answerText(part.content) ?? '' };
  };
  return {
    ...message,
    content: objectsIn(message.content).map((part) => (part.type === 'tool_result' ? asText(part) : part)),
  };
}

/** Any dialect's prompt as chat messages of text. Calls made side by side end up in one message. */
function messagesOf(request: JsonObject): ChatMessage[] {
  const { system = request.instructions, messages, input } = request;
  const transcript = new Transcript();
  if (system) transcript.add({ content: system }, 'system');
  const items = typeof input === 'string' ? [{ content: input }] : objectsIn(input).flatMap(fromItem);
  transcript.addAll(messages == null ? items : objectsIn(messages).map(withTextResults), 'user');
  if (!transcript.whole) throw untranslatable('an image, a file or another part');
  const merged: ChatMessage[] = [];
  for (const message of transcript.messages) {
    const last = merged.at(-1);
    if (last?.role === 'assistant' && message.tool_calls && message.content === null)
      last.tool_calls = [...(last.tool_calls ?? []), ...message.tool_calls];
    else merged.push(message);
  }
  return merged;
}

function toolsOf({ tools }: JsonObject): JsonObject[] | undefined {
  const definitions = objectsIn(tools).map((tool) =>
    isObject(tool.function) ? { parameters: { type: 'object' }, ...tool.function } : tool,
  );
  const translated = chatTools(definitions);
  if (!translated) throw untranslatable('a kind of tool');
  return translated.length > 0 ? translated : undefined;
}

/** `auto`, `none`, `required`, or the name of the one tool to call. */
function toolChoiceOf({ tool_choice: choice }: JsonObject): { mode?: unknown; name?: unknown } {
  if (!isObject(choice)) return { mode: choice ?? undefined };
  return {
    mode: choice.type === 'any' ? 'required' : choice.type,
    name: choice.name ?? objectAt(choice.function).name,
  };
}

function formatOf(request: JsonObject): { type?: unknown; name?: unknown; strict?: unknown; schema?: unknown } {
  const format = askedFormat(request) ?? {};
  return { ...format, ...objectAt(format.json_schema) };
}

const allowsParallelCalls = (request: JsonObject): boolean =>
  request.parallel_tool_calls !== false && objectAt(request.tool_choice).disable_parallel_tool_use !== true;

function toChat(request: JsonObject): JsonObject {
  const tools = toolsOf(request);
  const { mode, name } = toolChoiceOf(request);
  const { type, schema, strict, name: formatName = 'answer' } = formatOf(request);
  return {
    messages: messagesOf(request),
    tools,
    tool_choice: tools && (name === undefined ? mode : { type: 'function', function: { name } }),
    parallel_tool_calls: tools && !allowsParallelCalls(request) ? false : undefined,
    response_format: type && { type, json_schema: schema && { name: formatName, schema, strict } },
    temperature: request.temperature,
    top_p: request.top_p,
    stop: request.stop_sequences,
    reasoning_effort: objectAt(request.reasoning).effort,
  };
}

/** Anthropic takes fewer characters in an id than others give. */
const callId = (id: unknown): string => String(id).replace(/[^\w-]/g, '_');

function blocksOf({ role, content, tool_calls = [], tool_call_id }: ChatMessage): JsonObject[] {
  if (role === 'tool') return [{ type: 'tool_result', tool_use_id: callId(tool_call_id), content }];
  const calls = tool_calls.map(({ id, function: { name, arguments: json } }) => ({
    type: 'tool_use',
    id: callId(id),
    name,
    input: objectAt(fromJson(json)),
  }));
  return content ? [{ type: 'text', text: content }, ...calls] : calls;
}

function toAnthropic(request: JsonObject): JsonObject {
  const all = messagesOf(request);
  const messages: { role: string; content: JsonObject[] }[] = [];
  for (const message of all.filter((item) => !isSystem(item))) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    if (messages.at(-1)?.role !== role) messages.push({ role, content: [] });
    messages.at(-1)!.content.push(...blocksOf(message));
  }
  const tools = toolsOf(request)?.map((tool) => {
    const { name, description, parameters } = objectAt(tool.function);
    return { name, description: description ?? undefined, input_schema: parameters };
  });
  const { mode = 'auto', name } = toolChoiceOf(request);
  const choice = name === undefined ? { type: mode === 'required' ? 'any' : mode } : { type: 'tool', name };
  const oneAtATime = mode !== 'none' && !allowsParallelCalls(request);
  const { schema } = formatOf(request);
  return {
    system:
      all
        .filter(isSystem)
        .map(({ content }) => content)
        .join('\n\n') || undefined,
    messages,
    tools,
    tool_choice: tools && { ...choice, disable_parallel_tool_use: oneAtATime || undefined },
    stop_sequences: request.stop == null ? undefined : [request.stop].flat(),
    output_config: schema && { format: { type: 'json_schema', schema } },
  };
}

/** A copy of the request in a dialect, less its model and output cap if it had to be translated. */
export function translate(request: JsonObject, dialect: Dialect): JsonObject {
  if (dialectOf(request) === dialect) return { ...request };
  const translated = dialect === 'anthropic' ? toAnthropic(request) : toChat(request);
  return Object.fromEntries(Object.entries(translated).filter(([, value]) => value != null));
}
