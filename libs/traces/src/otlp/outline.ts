import type { MappedSpan, Trace } from '@agentdrift/contracts';

/** What a run does not keep of the spans that it was built from. Beside the run, it is enough to rebuild it. */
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
