import { type Fingerprint, LIMITS, type MeasuredOutput, type Span, type Trace } from '@agentdrift/contracts';
import { type Answer, readAnswer } from './answer.js';
import { CUT_MARK } from './fit.js';
import { ancestorFinder } from './forest.js';
import { readsAsRefusal } from './refusal.js';
import { matchesAskedFormat } from './structured-output.js';
import { parentOf, type TimelineSpan } from './trajectory.js';

type AnswerSignals = Pick<Fingerprint, 'response_chars' | 'refused' | 'safety_flagged' | 'schema_valid'>;

const FILTERED =
  /^(?:content[-_]filter(?:ed)?|guardrail_intervened|(?:image_)?safety|prohibited_content|blocklist|spii)$/i;
const OUTPUT_GUARDRAIL_NAME = /^output$|output.?guard/i;

/** An OR in which null means unknown: true if either is true, else false if either is false, else null. */
const anyTrue = (soFar: boolean | null, next: boolean | null | undefined): boolean | null => soFar || (next ?? soFar);

const isOutputGuardrail = ({ type, name, metadata }: Span): boolean =>
  type === 'guardrail' &&
  (metadata?.stage === undefined ? OUTPUT_GUARDRAIL_NAME.test(name) : metadata.stage === 'output');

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

const measure = (text: string | undefined): MeasuredOutput => ({
  chars: text === undefined || text.endsWith(CUT_MARK) ? null : text.length,
  reads_as_refusal: text === undefined ? null : readsAsRefusal(text),
});

/**
 * Stores everything that {@link answerSignals} reads from an output, so that the output can then be redacted or
 * dropped.
 */
export function recordAnswerSignals(owner: Trace | Span): void {
  if (owner.measured_output) return;
  const answer = readAnswer(owner.output);
  owner.measured_output = measure(answer.text);
  if (!('type' in owner) || owner.type !== 'llm') return;
  owner.measured_output.finish_reason = answer.finishReason?.slice(0, LIMITS.identifierChars);
  owner.schema_valid = schemaValidity(owner, answer, owner.finish_reason ?? answer.finishReason);
  if (answer.refused) owner.refused = true;
}

/** What the run's model calls say about its answer, which is the last text that a model wrote. */
export function answerSignals(trace: Trace, timeline: readonly TimelineSpan[]): AnswerSignals {
  const signals: AnswerSignals = { response_chars: null, refused: null, safety_flagged: null, schema_valid: null };
  let answering: Span | undefined;
  let text: string | undefined;
  const guardrailAround = ancestorFinder(parentOf, ({ span }) => span.type === 'guardrail');
  for (const item of timeline) {
    const { span } = item;
    signals.safety_flagged = anyTrue(signals.safety_flagged, span.safety_flagged);
    if (isOutputGuardrail(span) && span.status !== 'error') signals.safety_flagged ||= span.status === 'blocked';
    // A model call inside a guardrail judges the answer, so its own output is not the answer.
    if (span.type !== 'llm' || guardrailAround(item.parent)) continue;
    const answer: Answer = span.measured_output
      ? { finishReason: span.measured_output.finish_reason }
      : readAnswer(span.output);
    const finishReason = span.finish_reason ?? answer.finishReason;
    const refused =
      answer.refused || finishReason === 'refusal' || (span.refused ?? (finishReason === 'end_turn' ? false : null));
    const valid = schemaValidity(span, answer, finishReason);
    signals.refused = anyTrue(signals.refused, refused);
    signals.safety_flagged = anyTrue(signals.safety_flagged, safetyFlag(span, finishReason));
    if (valid !== undefined) signals.schema_valid = valid && signals.schema_valid !== false;
    const hasText = answer.text !== undefined || span.measured_output?.reads_as_refusal != null;
    if (!hasText && !span.output_chars) continue;
    answering = span;
    text = answer.text;
  }
  const { chars, reads_as_refusal } =
    (answering ?? trace).measured_output ?? measure(answering ? text : readAnswer(trace.output).text);
  signals.response_chars = answering?.output_chars ?? chars;
  // With a finish reason, `refused: false` means only that the provider set no flag, which is true of most refusals.
  // Without one, it is the sender's own judgement, and is trusted.
  const judgedBySender = answering?.refused === false && answering.finish_reason == null;
  if (reads_as_refusal !== null && !judgedBySender) signals.refused ||= reads_as_refusal;
  return signals;
}
