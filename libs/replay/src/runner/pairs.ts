import type { CallAnswer, CallMeasures, Pair } from '@agentdrift/contracts';
import { isObject } from '@agentdrift/traces';

export interface Side {
  answer: CallAnswer;
  measures: CallMeasures;
}

const TOOL_DIFFERENCE = { same: 0, other_arguments: 0.25, different: 1 };
const LENGTH_WEIGHT = 0.1;

const sortedKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Calls made side by side have no order, and neither have their arguments. */
const callLines = ({ tool_calls }: CallAnswer): string[] =>
  tool_calls.map((call) => `${call.name}(${JSON.stringify(call.arguments, sortedKeys)})`).sort();

const toolNames = ({ tool_calls }: CallAnswer): string => JSON.stringify(tool_calls.map(({ name }) => name).sort());

/** All that a model said, tool calls included, for measuring its meaning. */
export const answerAsText = (answer: CallAnswer): string => [answer.text ?? '', ...callLines(answer)].join('\n').trim();

function compareTools(a: CallAnswer, b: CallAnswer): Pair['tools'] {
  if (a.tool_calls.length + b.tool_calls.length === 0) return null;
  if (toolNames(a) !== toolNames(b)) return 'different';
  return callLines(a).join('\n') === callLines(b).join('\n') ? 'same' : 'other_arguments';
}

export function pairOf(
  recorded: Side,
  replayed: Side | undefined,
  distance: number | null,
  error: string | null,
): Pair {
  const measures = { distance, error, recorded: recorded.measures, replayed: replayed?.measures ?? null };
  if (!replayed) return { ...measures, difference: 0, tools: null, identical: false };
  const tools = compareTools(recorded.answer, replayed.answer);
  const [a, b] = [answerAsText(recorded.answer), answerAsText(replayed.answer)];
  const flips = (['refused', 'safety_flagged', 'schema_valid'] as const).filter(
    (flag) => recorded.measures[flag] !== null && replayed.measures[flag] === !recorded.measures[flag],
  );
  const length = Math.abs(a.length - b.length) / Math.max(1, a.length, b.length);
  const wording = distance ?? (a === b ? 0 : LENGTH_WEIGHT);
  const difference = wording + TOOL_DIFFERENCE[tools ?? 'same'] + flips.length + LENGTH_WEIGHT * length;
  return { ...measures, difference, tools, identical: a === b };
}
