import { fromJson, isObject, type JsonObject } from '../json-value.js';

export interface ToolCall {
  id: unknown;
  type: 'function';
  function: { name: unknown; arguments: string };
}

/** A message in OpenAI's chat shape. */
export interface ChatMessage {
  role: string;
  content: string | null;
  tool_calls?: ToolCall[];
  tool_call_id?: unknown;
}

const ROLES = new Map<unknown, string>([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
]);
const TEXT = new Set<unknown>(['text', 'input_text', 'output_text', 'refusal']);
const THOUGHT = new Set<unknown>(['reasoning', 'thinking', 'redacted_thinking']);
const TOOL_CALL = new Set<unknown>(['tool_call', 'tool-call', 'tool_use']);
const TOOL_RESULT = new Set<unknown>(['tool_call_response', 'tool-result', 'tool_result']);

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);
const argumentsOf = (call: JsonObject): unknown => call.arguments ?? call.input ?? call.args;
const callId = (part: JsonObject): unknown => part.id ?? part.toolCallId ?? part.tool_use_id ?? part.toolUseId;

/** Some instrumentations write a message's list of parts as JSON text, which is otherwise taken as what was said. */
function partsOf(content: unknown): unknown[] {
  if (typeof content !== 'string' || !content.startsWith('[{')) return listOf(content);
  const parts = listOf(fromJson(content));
  const isPart = (part: unknown): boolean =>
    isObject(part) && (part.type ?? part.text ?? part.toolUse ?? part.toolResult) !== undefined;
  return parts.length > 0 && parts.every(isPart) ? parts : [content];
}

/** Rewrites messages from any dialect's shape into OpenAI's. */
export class Transcript {
  readonly messages: ChatMessage[] = [];
  /** False once anything was missing, or was not text, such as an image. */
  whole = true;
  finishReason: unknown;
  refused = false;

  /** Takes a list of messages, or its JSON text. */
  addAll(sent: unknown, defaultRole: string): this {
    const messages = fromJson(sent);
    if (messages === undefined) this.whole = false;
    for (const message of listOf(messages)) {
      if (isObject(message)) this.add(message, defaultRole);
      else this.whole = false;
    }
    return this;
  }

  add(sent: JsonObject, defaultRole: string): this {
    const role = typeof sent.role === 'string' ? (ROLES.get(sent.role) ?? sent.role) : defaultRole;
    const message: ChatMessage = { role, content: null };
    const before = this.messages.length;
    const content = sent.parts ?? sent.contents ?? sent.content ?? sent.refusal;
    for (const part of role === 'tool' && sent.tool_call_id ? listOf(content) : partsOf(content)) {
      this.addPart(part, message);
    }
    for (const call of listOf(fromJson(sent.tool_calls))) this.addToolCall(call, message);
    if (sent.tool_call_id != null) message.tool_call_id = sent.tool_call_id;
    if (message.content !== null || message.tool_calls) this.messages.push(message);
    if (this.messages.length === before) this.whole = false;
    if (sent.refusal) this.refused = true;
    this.finishReason ??= sent.finish_reason;
    return this;
  }

  private addPart(part: unknown, message: ChatMessage): void {
    if (!isObject(part)) return this.addText(part, message);
    if (part.type === 'refusal') this.refused = true;
    if (TOOL_CALL.has(part.type) || part.toolUse) this.addToolCall(part.toolUse ?? part, message);
    else if (TOOL_RESULT.has(part.type) || part.toolResult) this.addToolResult(part.toolResult ?? part);
    else if (TEXT.has(part.type ?? 'text')) this.addText(part.text ?? part.content ?? part.refusal, message);
    else if (!THOUGHT.has(part.type)) this.whole = false;
  }

  private addText(text: unknown, message: ChatMessage): void {
    if (typeof text !== 'string') this.whole = false;
    else message.content = message.content ? `${message.content}\n${text}` : text;
  }

  private addToolCall(call: unknown, message: ChatMessage): void {
    if (!isObject(call)) return void (this.whole = false);
    const named = isObject(call.function) ? call.function : call;
    (message.tool_calls ??= []).push({
      id: callId(call),
      type: 'function',
      function: { name: named.name ?? named.toolName, arguments: asText(argumentsOf(named) ?? {}) },
    });
  }

  /** A result becomes a message of its own, also where the dialect puts it in the user's. */
  private addToolResult(part: unknown): void {
    const result = isObject(part) ? (part.response ?? part.result ?? part.output ?? part.content) : undefined;
    if (result === undefined) return void (this.whole = false);
    const unwrapped = isObject(result) && 'type' in result && 'value' in result ? result.value : result;
    this.messages.push({ role: 'tool', content: asText(unwrapped), tool_call_id: callId(part as JsonObject) });
  }
}

/** Tool definitions in OpenAI's shape; undefined if one of them was not recorded with its parameters. */
export function chatTools(sent: unknown): JsonObject[] | undefined {
  const listed = fromJson(sent);
  if (!Array.isArray(listed)) return undefined;
  const tools: JsonObject[] = [];
  for (const item of listed.map(fromJson)) {
    const tool = isObject(item) && isObject(item.function) ? item.function : item;
    if (!isObject(tool)) return undefined;
    const parameters = fromJson(tool.parameters ?? tool.inputSchema ?? tool.input_schema);
    if (!isObject(parameters)) return undefined;
    tools.push({ type: 'function', function: { name: tool.name, description: tool.description, parameters } });
  }
  return tools;
}
