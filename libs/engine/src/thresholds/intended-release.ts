import type { Category, Episode, Finding, ReleaseBudget } from '@agentdrift/contracts';
import { reaches } from '../comparison/sizes.js';
import { listed, midSentence } from '../comparison/wording.js';
import { GATED, relativeToleranceOf } from '../gate/tolerance.js';
import { type Signal, signalNamed } from '../signals.js';

const ONLY_BY_NAME: readonly Category[] = ['error', 'quality', 'guardrail'];

interface Announced {
  field: string;
  value: string;
  budget: ReleaseBudget;
}
type Change = Pick<Episode, 'changes' | 'findings'>;

/** Errors, quality and guardrails may get worse only if the budget names the signal. */
const allowance = (signal: Signal, budget: ReleaseBudget): number =>
  budget[signal.name] ?? (ONLY_BY_NAME.includes(signal.category) ? 0 : (budget.all ?? relativeToleranceOf(signal)));

/** The budget of every signal that can have one, with the defaults filled in. */
export const fullBudget = (budget: ReleaseBudget): ReleaseBudget =>
  Object.fromEntries(GATED.map((signal) => [signal.name, allowance(signal, budget)]));

function exceeds({ signal: name, baseline, current, direction }: Finding, budget: ReleaseBudget): boolean {
  const signal = GATED.find((candidate) => candidate.name === name);
  if (!signal || baseline === null || current === null) return direction === 'worse';
  const regression = signal.worse === 'down' ? baseline - current : current - baseline;
  const allowed = allowance(signal, budget) * (signal.kind === 'rate' ? 1 : Math.abs(baseline));
  return regression > 0 && !reaches(allowed, regression);
}

const coinciding = <Release extends Announced>({ changes }: Change, releases: readonly Release[]): Release[] =>
  releases.filter(({ field, value }) => changes.some((change) => change.field === field && change.to === value));

/** The announced release that accounts for an episode: it coincides with it, and every finding is within its budget. */
export const intendedRelease = <Release extends Announced>(
  episode: Change,
  releases: readonly Release[],
): Release | undefined =>
  coinciding(episode, releases).find(({ budget }) => !episode.findings.some((finding) => exceeds(finding, budget)));

export const describeOverBudget = (signals: readonly string[]): string =>
  `The release was announced, but is beyond its budget in ${listed(signals.map((name) => midSentence(signalNamed(name)?.label ?? name)))}.`;

/** The signals that keep an episode from being intended, though it coincides with an announced release. */
export function overBudget(episode: Change, releases: readonly Announced[]): string[] {
  const [release] = coinciding(episode, releases);
  if (!release || intendedRelease(episode, releases)) return [];
  return [
    ...new Set(episode.findings.filter((finding) => exceeds(finding, release.budget)).map(({ signal }) => signal)),
  ];
}
