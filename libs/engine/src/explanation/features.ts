import type { Finding, Fingerprint } from '@agentdrift/contracts';
import { signalNamed } from '../signals.js';
import { meanShares } from '../stats/divergence.js';
import { mixesOf } from '../comparison/findings.js';
import { readPath } from '../summary/path.js';
import type { Summary } from '../summary/summary.js';

/** The per-run value behind a finding, such as the run's cost. Null if the run did not record it. */
export type Feature = (run: Fingerprint) => number | null;

function toolShare(name: string): Feature {
  return ({ tools, tool_calls }) =>
    tool_calls === null ? null : (tools.find(([tool]) => tool === name)?.[1] ?? 0) / (tool_calls || 1);
}

function transitionShare(name: string): Feature {
  return (run) => {
    if (run.steps === null) return null;
    const { transitions, moves } = readPath(run, 0);
    return (transitions.find((transition) => transition.name === name)?.uses ?? 0) / moves;
  };
}

function present(feature: Feature): Feature {
  return (run) => {
    const value = feature(run);
    return value === null ? null : Number(value > 0);
  };
}

function mostMoved(table: 'tools' | 'transitions', before: Summary, after: Summary): string {
  const { names, a, b } = mixesOf(before[table], after[table]);
  const shares = meanShares(b);
  const moves = meanShares(a).map((share, at) => Math.abs(shares[at]! - share));
  return names[moves.indexOf(Math.max(...moves))] ?? '';
}

function featureOf({ signal, subject }: Finding, before: Summary, after: Summary): Feature | undefined {
  if (signal === 'tool_mix') return toolShare(mostMoved('tools', before, after));
  if (signal === 'transition_mix') return transitionShare(mostMoved('transitions', before, after));
  if (subject === null) return signalNamed(signal)?.read;
  if (signal === 'tool_use') return present(toolShare(subject));
  if (signal === 'transition') return present(transitionShare(subject));
  if (signal === 'model') return ({ models }) => (models.length > 0 ? Number(models.includes(subject)) : null);
  return undefined;
}

/** One feature for each finding, in order. A mix is represented by the name whose share moved most. */
export const featuresOf = (findings: readonly Finding[], before: Summary, after: Summary): Feature[] =>
  findings.flatMap((finding) => featureOf(finding, before, after) ?? []);

export const valuesOf = (runs: readonly Fingerprint[], feature: Feature): number[] =>
  runs.map(feature).filter((value) => value !== null);
