import { type AlertRoute, matchesPattern, SEVERITIES, type Severity } from '@agentdrift/contracts';
import type { Integration } from '@agentdrift/store';

/** What a notice is about. With no environment, it is about each of the agent's. */
export interface Scope {
  agent: string;
  environment: string | null;
}

export const covers = (rule: { agent: string; environment: string }, { agent, environment }: Scope): boolean =>
  matchesPattern(rule.agent, agent) && (environment === null || matchesPattern(rule.environment, environment));

/**
 * The agent's own integrations; else those of every route that matches; else those that no route names, which is all of
 * them in a project without routes. A step whose integrations are all disabled gives way to the next.
 */
export function route(
  { integrations, routes }: { integrations: readonly Integration[]; routes: readonly AlertRoute[] },
  own: readonly string[],
  notice: Scope & { severity: Severity },
): Integration[] {
  const usable = integrations.filter(({ disabled }) => !disabled);
  const named = (names: readonly string[]): Integration[] => usable.filter(({ name }) => names.includes(name));
  const matching = routes.filter(
    (rule) => covers(rule, notice) && SEVERITIES.indexOf(notice.severity) >= SEVERITIES.indexOf(rule.min_severity),
  );
  const routed = new Set(routes.flatMap((rule) => rule.integrations));
  const steps = [
    named(own),
    named(matching.flatMap((rule) => rule.integrations)),
    usable.filter(({ name }) => !routed.has(name)),
  ];
  return steps.find((step) => step.length > 0) ?? [];
}
