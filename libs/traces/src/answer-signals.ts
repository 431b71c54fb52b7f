import type { Fingerprint, Span, Trace } from '@agentdrift/contracts';
import { type Answer, readAnswer } from './answer.js';
import { CUT_MARK } from './fit.js';
import { readsAsRefusal } from './refusal.js';
import { matchesAskedFormat } from './structured-output.js';
import type { PlacedSpan } from './trajectory.js';

type AnswerSignals = Pick<Fingerprint, 'response_chars' | 'refused' | 'safety_flagged' | 'schema_valid'>;

const FILTERED =
  /^(?:content[-_]filter(?:ed)?|guardrail_intervened|(?:image_)?safety|prohibited_content|blocklist|spii)$/i;
const OUTPUT_GUARDRAIL_NAME = /^output$|output.?guard/i;

/** One true settles it; one false is enough to know. */
const anyTrue = (soFar: boolean | null, next: boolean | null | undefined): boolean | null => soFar || (next ?? soFar);

const isOutputGuardrail = ({ type, name, metadata }: Span): boolean =>
  type === 'guardrail' &&
  (metadata?.stage === undefined ? OUTPUT_GUARDRAIL_NAME.test(name) : metadata.stage === 'output');

/** A model that a guardrail consults speaks about the answer, and is not the one giving it. */
function servesGuardrail({ parent }: PlacedSpan): boolean {
  for (; parent; parent = parent.parent) if (parent.span.type === 'guardrail') return true;
  return false;
}

function safetyFlag(span: Span, finishReason: string | undefined): boolean | undefined {
  if (finishReason !== undefined && FILTERED.test(finishReason)) return true;
  return span.safety_flagged ?? (finishReason !== undefined || span.streamed ? false : undefined);
}

function schemaValidity(span: Span, { text, callsTools, refused }: Answer, finishReason?: string): boolean | undefined {
  if (span.schema_valid != null) return span.schema_valid;
  if (finishReason === 'schema_enforcement_failed') return false;
  if (span.request == null || text === undefined || callsTools || refused) return undefined;
  const whole = !text.endsWith(CUT_MARK) && (span.output_chars ?? 0) <= text.length;
  return whole ? matchesAskedFormat(span.request, text) : undefined;
}

const uncutLength = (text: string | undefined): number | null =>
  text === undefined || text.endsWith(CUT_MARK) ? null : text.length;

/** What the run's model calls say about its answer, which is the last text that a model wrote. */
export function answerSignals(trace: Trace, placed: readonly PlacedSpan[]): AnswerSignals {
  const signals: AnswerSignals = { response_chars: null, refused: null, safety_flagged: null, schema_valid: null };
  let answering: Span | undefined;
  let text: string | undefined;
  for (const item of placed) {
    const { span } = item;
    signals.safety_flagged = anyTrue(signals.safety_flagged, span.safety_flagged);
    if (isOutputGuardrail(span) && span.status !== 'error') signals.safety_flagged ||= span.status === 'blocked';
    if (span.type !== 'llm' || servesGuardrail(item)) continue;
    const answer = readAnswer(span.output);
    const finishReason = span.finish_reason ?? answer.finishReason;
    const refused =
      answer.refused || finishReason === 'refusal' || (span.refused ?? (finishReason === 'end_turn' ? false : null));
    const valid = schemaValidity(span, answer, finishReason);
    signals.refused = anyTrue(signals.refused, refused);
    signals.safety_flagged = anyTrue(signals.safety_flagged, safetyFlag(span, finishReason));
    if (valid !== undefined) signals.schema_valid = valid && signals.schema_valid !== false;
    if (answer.text === undefined && !span.output_chars) continue;
    answering = span;
    text = answer.text;
  }
  if (!answering) text = readAnswer(trace.output).text;
  signals.response_chars = answering?.output_chars ?? uncutLength(text);
  // Beside a finish reason, `refused: false` only says that the provider raised no flag, as it does for most refusals.
  const judgedBySender = answering?.refused === false && answering.finish_reason == null;
  if (text !== undefined && !judgedBySender) signals.refused ||= readsAsRefusal(text);
  return signals;
}
