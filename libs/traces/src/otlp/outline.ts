import type { MappedSpan, Trace } from '@agentdrift/contracts';

/**
 * The spans without their steps, which the run already stores. With the run, this is enough to assemble it again when
 * more spans arrive.
 */
export const outlineOf = (spans: readonly MappedSpan[]): MappedSpan[] =>
  spans.map((span) => (span.step ? { ...span, step: undefined } : span));

/** Puts a run's steps back into its outline, in place. */
export function restoreSteps(outline: MappedSpan[], { spans = [] }: Pick<Trace, 'spans'>): MappedSpan[] {
  const steps = new Map(
    spans.map(({ span_id, parent_id: _parent, started_at: _start, ended_at: _end, ...step }) => [span_id, step]),
  );
  for (const span of outline) span.step ??= steps.get(span.span_id);
  return outline;
}
