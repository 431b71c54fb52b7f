import type { AlertRoute, Silence } from './api/alerts.js';
import { SEVERITIES, type Severity } from './finding.js';
import { OTHER_QUIET } from './limits.js';
import { matchesPattern } from './name-pattern.js';

/** What a notice is about. A null environment means all of the agent's environments. */
export interface AlertScope {
  agent: string;
  environment: string | null;
}

const covers = (rule: { agent: string; environment: string }, { agent, environment }: AlertScope): boolean =>
  matchesPattern(rule.agent, agent) && (environment === null || matchesPattern(rule.environment, environment));

/**
 * The first silence that suppresses a notice. A notice about the whole agent is suppressed only by a silence on `*`.
 */
export const silenceOver = (silences: readonly Silence[], scope: AlertScope): Silence | undefined =>
  silences.find((silence) => covers(silence, scope) && (scope.environment !== null || silence.environment === '*'));

/** Whether an environment's alerts notify without paging. `patterns` is `AGENTDRIFT_QUIET_ENVIRONMENTS`. */
export const isQuietEnvironment = (patterns: readonly string[], name: string): boolean =>
  name === OTHER_QUIET || patterns.some((pattern) => matchesPattern(pattern.toLowerCase(), name.toLowerCase()));

/**
 * Chooses the integrations that get a notice, by the first of these rules that yields an enabled one: the agent's own
 * integrations; those of every matching route; those that no route names (all of them, in a project without routes).
 */
export function route<Integration extends { name: string; disabled: boolean }>(
  { integrations, routes }: { integrations: readonly Integration[]; routes: readonly AlertRoute[] },
  own: readonly string[],
  notice: AlertScope & { severity: Severity },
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
