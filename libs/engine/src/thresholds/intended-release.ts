import type { Category, Episode } from '@agentdrift/contracts';

const NEVER_INTENDED: readonly Category[] = ['error', 'quality', 'guardrail'];

/** The announced release that accounts for an episode. None does once errors, quality or guardrails are worse. */
export function intendedRelease<Release extends { field: string; value: string }>(
  { changes, findings }: Pick<Episode, 'changes' | 'findings'>,
  releases: readonly Release[],
): Release | undefined {
  if (findings.some(({ category, direction }) => direction === 'worse' && NEVER_INTENDED.includes(category)))
    return undefined;
  return releases.find(({ field, value }) => changes.some((change) => change.field === field && change.to === value));
}
