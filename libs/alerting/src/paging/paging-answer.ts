import {
  type AgentSettings,
  type AlertRoute,
  FOLDED_ID,
  isQuietEnvironment,
  type Judgement,
  LIMITS,
  OTHER,
  OTHER_NAMES,
  OTHER_QUIET,
  type Paging,
  PAGING_EFFECTS,
  type PagingReason,
  type PipelineLag,
  type ReusedIds,
  roughly,
  route,
  SEVERITIES,
  type Silence,
  silenceOver,
} from '@agentdrift/contracts';
import { formatNumber, formatTime, formatValue, signalNamed, type Summary } from '@agentdrift/engine';
import type { Release } from '@agentdrift/monitoring';
import type { Incident } from '../incidents/incident.js';
import type { Integration } from '../routing/integration.repository.js';

/** All that decides whether a drift in one of an agent's environments reaches a person. */
export interface PagingFacts {
  agent: string;
  environment: string;
  settings: AgentSettings;
  /** Undefined while the environment has had no runs. */
  traffic: { judgement: Judgement; live: boolean; archived: boolean; lastHour: Summary } | undefined;
  /** The names of the agent's environments that have had runs lately. */
  activeEnvironments: string[];
  quietEnvironments: readonly string[];
  integrations: Integration[];
  routes: AlertRoute[];
  silences: Silence[];
  releases: Release[];
  incidents: Incident[];
  /** 0 is no limit. */
  maxAlerts: number;
  lag: PipelineLag;
  clockOffsetMs: number | null;
  reusedIds: ReusedIds | null;
  /** The count for the whole project over the last day, since a dead letter does not name its agent. */
  deadLetters: number;
}

type Reasons = Generator<PagingReason>;

const NAMES_SHOWN = 5;
const conjunction = new Intl.ListFormat('en-GB');

const listNames = (names: readonly string[]): string =>
  conjunction.format(
    names.length > NAMES_SHOWN ? [...names.slice(0, NAMES_SHOWN), `${names.length - NAMES_SHOWN} more`] : names,
  );

const reason =
  (effect: PagingReason['effect']) =>
  (code: PagingReason['code'], summary: string): PagingReason => ({ code, effect, summary });
const [blocks, limits, note] = [reason('blocks'), reason('limits'), reason('none')];

function* judgingReasons({ settings: { monitor, sample_rate }, traffic }: PagingFacts): Reasons {
  if (!monitor) return yield blocks('monitoring_off', 'Monitoring is off. Set "monitor" to true to judge its runs.');
  if (sample_rate === 0) yield blocks('sampled', 'Its "sample_rate" is 0, so no run is judged.');
  else if (sample_rate < 1)
    yield note(
      'sampled',
      `${formatValue(sample_rate, 'share')} of its runs are judged, so a change takes longer to find.`,
    );
  if (!traffic) return yield blocks('no_runs', 'No runs have arrived yet.');
  if (traffic.archived)
    return yield limits(
      'environment_limit',
      'It was idle, and gave up its place to another environment. It is watched again once it sends runs and a place is free.',
    );
  const { status, collected, silent_since, idle } = traffic.judgement;
  if (status === 'unknown' && collected.runs < collected.needed)
    yield blocks(
      'learning',
      `It is still learning what is normal, and has ${collected.runs} of the ${collected.needed} runs that it needs.`,
    );
  if (!traffic.live && !idle)
    yield blocks(
      'history_only',
      'Its latest runs arrived over an hour after they ended. Such runs are history, and alert nobody.',
    );
  if (!silent_since) return;
  const stopped = `It has sent no runs since ${formatTime(silent_since)}`;
  yield idle
    ? limits('stopped', `${stopped}. That pages nobody, as it ran too briefly or too seldom for it to show an outage.`)
    : note('stopped', `${stopped}, which is an alert of its own.`);
}

function* coverageReasons({ traffic, reusedIds, deadLetters, clockOffsetMs, lag }: PagingFacts): Reasons {
  if (lag.behind)
    yield limits(
      'pipeline_behind',
      `The pipeline is ${roughly(lag.lagMs)} behind, so a page would come at least that late.`,
    );
  const missing = traffic?.judgement.missing.map((name) => signalNamed(name)?.label ?? name) ?? [];
  if (missing.length > 0)
    yield limits(
      'missing_signals',
      `No longer recorded: ${missing.join(', ')}. A change there would not be seen. Check the instrumentation.`,
    );
  if (reusedIds) {
    const { runs, last_at } = reusedIds;
    yield limits(
      'reused_ids',
      `Runs that reuse another run's id are dropped unjudged: ${formatNumber(runs)} so far, the latest at ${formatTime(last_at)}. Give each run its own id.`,
    );
  }
  if (deadLetters > 0)
    yield note(
      'dead_letters',
      `The project has dead letters from the last day: ${formatNumber(deadLetters)}. Any runs in them are not judged. See "agentdrift dead-letters list".`,
    );
  if (clockOffsetMs) {
    const offset = `${roughly(clockOffsetMs)} ${clockOffsetMs < 0 ? 'behind' : 'ahead'}`;
    yield note(
      'clock_offset',
      `Its clock is about ${offset}. Its runs are filed at the corrected time. Check that their timestamps have a zone.`,
    );
  }
}

function* limitReasons({ environment, activeEnvironments, traffic }: PagingFacts): Reasons {
  for (const shared of [OTHER, OTHER_QUIET].filter((name) => activeEnvironments.includes(name))) {
    const kind = shared === OTHER ? 'environments that page' : 'quiet environments';
    const summary = `Past the limit of ${LIMITS.environmentsPerAgent} ${kind}, further ones are judged together as "${shared}".`;
    yield (environment === shared ? limits : note)('environment_limit', summary);
  }
  if (!traffic) return;
  const { tools, transitions, models } = traffic.lastHour;
  const names = [tools, transitions, models].flatMap((usage) => Object.keys(usage.names));
  if ([tools, transitions, models].some(({ other }) => other) || names.some((name) => name.includes(OTHER_NAMES)))
    yield limits(
      'name_limit',
      'It has too many different tools, steps or models. Some are counted together, and a change among those would not be seen.',
    );
  const folded = names.find((name) => name.includes(FOLDED_ID));
  if (folded) yield note('names_folded', `Ids are folded out of the names of its tools and steps, as in "${folded}".`);
}

function* suppressionReasons(facts: PagingFacts): Reasons {
  const { environment, quietEnvironments, releases, incidents, integrations, maxAlerts } = facts;
  if (isQuietEnvironment(quietEnvironments, environment)) {
    const paging = facts.activeEnvironments.filter((name) => !isQuietEnvironment(quietEnvironments, name));
    const others = paging.length > 0 ? ` That does not hold for ${listNames(paging)}.` : '';
    yield blocks(
      'quiet_environment',
      `"${environment}" is a quiet environment, whose alerts notify without paging.${others}`,
    );
  }
  const silence = silenceOver(facts.silences, facts);
  if (silence) {
    const { ends_at, created_by, comment } = silence;
    yield blocks(
      'silenced',
      `Alerts are silenced until ${formatTime(ends_at)}, by ${created_by}${comment ? `: ${comment}` : '.'}`,
    );
  }
  if (releases.length > 0) {
    const announced = listNames(releases.map(({ field, value }) => `${field} ${value}`));
    yield note(
      'release_announced',
      `A change that coincides with the announced ${announced} pages only if it is beyond its budget.`,
    );
  }
  const grouped = integrations.filter(({ id }) =>
    incidents.some(({ told }) => told.some(({ recipient, group }) => recipient === id && group)),
  );
  if (grouped.length > 0)
    yield note(
      'grouped',
      `Another agent has paged ${listNames(grouped.map(({ name }) => name))} for the same change, so the open episode has not.`,
    );
  if (
    maxAlerts > 0 &&
    incidents.some(({ kind, alerted }) => kind !== 'signals' && alerted && alerted.count >= maxAlerts)
  )
    yield note(
      'reminders_used_up',
      `The open incident has reached its "max_alerts" of ${maxAlerts}, so no more reminders follow.`,
    );
}

/** Where an alert of each severity goes, by the alerter's own rules. */
const routedBySeverity = (
  { agent, environment, routes, settings }: PagingFacts,
  integrations: Integration[],
): Integration[][] =>
  SEVERITIES.map((severity) =>
    route({ integrations, routes }, settings.alert_integrations, { agent, environment, severity }),
  );

function* deliveryReasons(facts: PagingFacts, routed: Integration[][], working: Integration[]): Reasons {
  const { integrations } = facts;
  if (integrations.length === 0)
    return yield blocks('no_integration', 'The project has no integration, such as PagerDuty, Slack or a webhook.');
  const hinders = working.length === 0 ? blocks : limits;
  const ifAllEnabled = routedBySeverity(
    facts,
    integrations.map((integration) => ({ ...integration, disabled: false })),
  );
  const unrouted = SEVERITIES.filter((_, index) => ifAllEnabled[index]!.length === 0);
  if (unrouted.length === SEVERITIES.length) yield blocks('no_route', 'No route matches its alerts.');
  else if (unrouted.length > 0)
    yield limits('no_route', `No route matches its alerts of ${listNames(unrouted)} severity.`);
  const meant = new Set([...ifAllEnabled, ...routed].flat().map(({ id }) => id));
  for (const { name, disabled, failure } of integrations.filter(({ id }) => meant.has(id))) {
    if (disabled)
      yield hinders('integration_disabled', `"${name}" answered 410 and was disabled. Save it again to enable it.`);
    else if (failure)
      yield hinders(
        'integration_failing',
        `The latest attempt to reach "${name}" failed. ${failure} A successful test clears this.`,
      );
  }
}

export function answerPaging(facts: PagingFacts): Paging {
  const { environment } = facts;
  const routed = routedBySeverity(facts, facts.integrations);
  const working = [...new Set(routed.flat())].filter(({ failure }) => !failure);
  const reasons = [
    ...judgingReasons(facts),
    ...suppressionReasons(facts),
    ...deliveryReasons(facts, routed, working),
    ...coverageReasons(facts),
    ...limitReasons(facts),
  ].sort((a, b) => PAGING_EFFECTS.indexOf(a.effect) - PAGING_EFFECTS.indexOf(b.effect));
  const integrations = working.map(({ name }) => name);
  const everySeverity = working.every((integration) => routed.every((list) => list.includes(integration)));
  const whom = listNames(integrations) + (everySeverity ? '' : ', as its severity decides');
  const answers = {
    blocks: { answer: 'no', summary: `No. A drift in ${environment} would page nobody.` },
    limits: {
      answer: 'partly',
      summary: `Partly. A drift in ${environment} would page ${whom}, but not in every case.`,
    },
    none: { answer: 'yes', summary: `Yes. A drift in ${environment} would page ${whom}.` },
  } as const;
  return { ...answers[reasons[0]?.effect ?? 'none'], environment, integrations, reasons };
}
