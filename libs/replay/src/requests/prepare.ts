import { OUTPUT_CAP_PARAMETERS, type Variant } from '@agentdrift/contracts';
import { answerText, type JsonObject, objectsIn, providerRunsTools } from '@agentdrift/traces';
import { CallError } from '../calls/call-error.js';
import { type Dialect, dialectOf } from './dialect.js';
import { isSystem, translate } from './translate.js';

export const SAMPLING_PARAMETERS = ['temperature', 'top_p', 'top_k'];
/** A replay is one plain answer at the plain price, which the provider need not keep. */
const DROPPED = ['stream', 'stream_options', 'n', 'service_tier', 'speed', 'background', 'store', 'metadata'];
/** OpenAI's reasoning models refuse `max_tokens` and sampling parameters; some compatible servers know only those. */
const REASONING_MODEL = /^(o\d|gpt-[5-9])/;

const MIN_CAP = 1024;
const MIN_CAP_OF_ANOTHER_MODEL = 4096;

export interface Prepared {
  dialect: Dialect;
  body: JsonObject;
  outputCap: number;
}

export interface Recorded {
  request: JsonObject;
  model: string;
  outputTokens: number | null;
}

function capIn(settings: JsonObject): { name: string; tokens: number } | undefined {
  const name = OUTPUT_CAP_PARAMETERS.find((candidate) => Number(settings[candidate]) > 0);
  return name && { name, tokens: Number(settings[name]) };
}

/** No limit on spending can hold without a cap, so a request that had none gets one that leaves plenty of room. */
function roomyCap({ model: recordedModel, outputTokens }: Recorded, model: string): number {
  const isKnown = outputTokens !== null && model === recordedModel && !REASONING_MODEL.test(model);
  const used = Math.ceil(outputTokens ?? 0);
  return Math.max(isKnown ? MIN_CAP : MIN_CAP_OF_ANOTHER_MODEL, used + Math.min(3 * used, MIN_CAP_OF_ANOTHER_MODEL));
}

function capName(dialect: Dialect, model: string, given: string | undefined): string {
  if (dialect !== 'chat') return dialect === 'responses' ? 'max_output_tokens' : 'max_tokens';
  return given === 'max_completion_tokens' || REASONING_MODEL.test(model) ? 'max_completion_tokens' : 'max_tokens';
}

function withSystemPrompt(body: JsonObject, dialect: Dialect, prompt: string): JsonObject {
  const rest = (list: unknown): JsonObject[] => objectsIn(list).filter((message) => !isSystem(message));
  if (dialect === 'anthropic') return { system: prompt || undefined };
  if (dialect === 'responses')
    return { instructions: prompt, input: Array.isArray(body.input) ? rest(body.input) : body.input };
  return { messages: [...(prompt ? [{ role: 'system', content: prompt }] : []), ...rest(body.messages)] };
}

/** The body that replays a session in a dialect, with a model and a variant. */
export function prepare(recorded: Recorded, dialect: Dialect, model: string, variant?: Variant): Prepared {
  const body = translate(recorded.request, dialect);
  const asRecorded = model === recorded.model && dialect === dialectOf(recorded.request);
  const refusesSampling = dialect === 'anthropic' || (!asRecorded && REASONING_MODEL.test(model));
  for (const name of [...DROPPED, ...(refusesSampling ? SAMPLING_PARAMETERS : [])]) delete body[name];
  if (variant?.system_prompt != null) Object.assign(body, withSystemPrompt(body, dialect, variant.system_prompt));
  const parameters = variant?.parameters ?? {};
  const cap = capIn(parameters) ?? capIn(recorded.request);
  const outputCap = cap?.tokens ?? roomyCap(recorded, model);
  const changed: JsonObject = { ...body, ...parameters, model };
  for (const name of OUTPUT_CAP_PARAMETERS) delete changed[name];
  for (const name in parameters) if (parameters[name] === null) delete changed[name];
  changed[capName(dialect, model, cap?.name)] = outputCap;
  if (dialect === 'responses') changed.store = false;
  if (providerRunsTools(changed))
    throw new CallError('The variant has a tool that the provider would run, and a replay runs none', {
      impact: 'failed',
    });
  return { dialect, body: changed, outputCap };
}

function contentText(message: JsonObject | undefined): string {
  const content = message?.content ?? message?.output;
  const parts = objectsIn(content).map((part) => answerText(part.text ?? part.content) ?? `[${String(part.type)}]`);
  return typeof content === 'string' ? content : parts.join('\n');
}

export const lastUserText = ({ messages }: JsonObject): string =>
  contentText(objectsIn(messages).findLast(({ role }) => role === 'user'));

export const lastMessageText = ({ messages, input }: JsonObject): string =>
  typeof input === 'string' ? input : contentText(objectsIn(messages ?? input).at(-1));
