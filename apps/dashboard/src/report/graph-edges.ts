import type { Report, StepChange } from '@agentdrift/contracts';
import { shown } from '../format.js';

export const MAX_TRANSITIONS = 28;
const MIN_PART_OF_STEP = 0.25;

export interface Edge {
  from: string;
  to: string;
  kind: 'gained' | 'lost' | 'same';
  label: string;
  perRun: number;
  /** It also stands for the way back, which looks the same. */
  both: boolean;
}

/** Only a finding, or a step that the explanation names, marks an edge, so noise is never coloured. */
function edgeOf(
  { from, to, baseline, current, flagged }: Report['transitions'][number],
  { findings, explanation }: Report,
): Edge {
  const gain = current.per_run - baseline.per_run;
  const movedWith = (step: StepChange): boolean =>
    step.name !== 'llm' && [from, to].includes(step.name) && gain / (step.current - step.baseline) >= MIN_PART_OF_STEP;
  const changed = flagged || (findings.length > 0 && explanation.how.steps.some(movedWith));
  const byShare = Math.abs(current.runs - baseline.runs) >= Math.abs(gain) / 2;
  const rose = byShare ? current.runs > baseline.runs : gain > 0;
  return {
    from,
    to,
    kind: changed ? (rose ? 'gained' : 'lost') : 'same',
    label: byShare
      ? `${shown(baseline.runs, 'share')} → ${shown(current.runs, 'share')} of runs`
      : `${shown(baseline.per_run)} → ${shown(current.per_run)} a run`,
    perRun: Math.max(baseline.per_run, current.per_run),
    both: false,
  };
}

export function edgesOf(report: Report): Edge[] {
  const all = report.transitions.map((transition) => edgeOf(transition, report));
  const changedFirst = all.toSorted((a, b) => Number(a.kind === 'same') - Number(b.kind === 'same'));
  const edges: Edge[] = [];
  for (const edge of changedFirst.slice(0, MAX_TRANSITIONS)) {
    const back = edges.find(
      ({ from, to, kind, label }) =>
        from === edge.to && to === edge.from && kind === edge.kind && (kind === 'same' || label === edge.label),
    );
    if (!back) edges.push(edge);
    // A loop reads as leaving the model and coming back.
    else Object.assign(back, edge.from === 'llm' ? edge : {}, { both: true });
  }
  return edges;
}
