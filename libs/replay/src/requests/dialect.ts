import { isObject, type JsonObject, objectsIn } from '@agentdrift/traces';

/** OpenAI's chat and Responses APIs, and Anthropic's Messages API. */
export type Dialect = 'chat' | 'responses' | 'anthropic';

const ANTHROPIC_SETTINGS = ['system', 'stop_sequences', 'output_config', 'output_format', 'cache_control', 'betas'];
const ANTHROPIC_PARTS = new Set<unknown>(['tool_use', 'tool_result', 'image', 'document', 'redacted_thinking']);

/** A request with nothing particular to Anthropic is as good a chat request, whoever it was sent to. */
export function dialectOf(request: JsonObject): Dialect {
  if (request.messages == null) return 'responses';
  const messages = objectsIn(request.messages);
  const tools = objectsIn(request.tools);
  if (request.response_format != null || tools.some((tool) => 'function' in tool)) return 'chat';
  if (messages.some(({ role }) => role !== 'user' && role !== 'assistant')) return 'chat';
  const parts = messages.flatMap(({ content }) => objectsIn(content));
  const isAnthropic =
    ANTHROPIC_SETTINGS.some((name) => request[name] != null) ||
    (isObject(request.thinking) && ('budget_tokens' in request.thinking || request.thinking.type === 'adaptive')) ||
    tools.some((tool) => 'name' in tool) ||
    parts.some((part) => ANTHROPIC_PARTS.has(part.type) || 'cache_control' in part);
  return isAnthropic ? 'anthropic' : 'chat';
}
