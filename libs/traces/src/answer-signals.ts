import type { Fingerprint, Trace } from '@agentdrift/contracts';
import { answerText } from './answer.js';
import type { PlacedSpan } from './trajectory.js';

type AnswerSignals = Pick<Fingerprint, 'response_chars' | 'refused' | 'safety_flagged' | 'schema_valid'>;

/** What the run's model calls say about its answer. */
export function answerSignals(trace: Trace, placed: readonly PlacedSpan[]): AnswerSignals {
  const signals: AnswerSignals = { response_chars: null, refused: null, safety_flagged: null, schema_valid: null };
  for (const { span } of placed) {
    if (span.type !== 'llm') continue;
    signals.response_chars = span.output_chars ?? answerText(span.output)?.length ?? signals.response_chars;
    if (span.refused != null) signals.refused ||= span.refused;
    if (span.safety_flagged != null) signals.safety_flagged ||= span.safety_flagged;
    if (span.schema_valid != null) signals.schema_valid = span.schema_valid && signals.schema_valid !== false;
  }
  signals.response_chars ??= answerText(trace.output)?.length ?? null;
  return signals;
}
