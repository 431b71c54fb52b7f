import {
  type Coincidence,
  MINUTE_MS,
  route,
  SECOND_MS,
  settingsOf,
  silenceOver,
  type Verdict,
} from '@agentdrift/contracts';
import {
  DimensionReader,
  EpisodeRepository,
  PinRepository,
  trailingHour,
  VerdictRepository,
  windowOf,
} from '@agentdrift/monitoring';
import { Config } from '@agentdrift/platform';
import { type Agent, type AgentEnvironment, AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { NoticeRouter, type AlertContext } from '../routing/notice-router.js';
import { AlertCursorRepository } from './alert-cursor.repository.js';
import { changeKinds, includesChange } from './grouping.js';
import { type Incident, type IncidentKind, severityOfIncident, TOPIC } from './incident.js';
import { IncidentRepository } from './incident.repository.js';
import { applyVerdict, type Ending } from './lifecycle.js';
import { alertNotice, type NoticeOptions, endNotice } from './notices.js';
import { review } from './review.js';

/** A notice about a verdict older than this shows current figures instead of the verdict's. */
const FRESH_FOR_MS = MINUTE_MS;
/** These keep the alerting lock short, and let a backlog's first notices go while the rest is handled. */
const VERDICTS_PER_TRANSACTION = 25;
const REVIEWS_PER_TRANSACTION = 25;

/** Opens, updates and ends incidents as verdicts arrive, and queues the notices that follow. */
@Injectable()
export class IncidentService {
  constructor(
    private readonly config: Config,
    private readonly agents: AgentRepository,
    private readonly episodes: EpisodeRepository,
    private readonly verdicts: VerdictRepository,
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
    private readonly incidents: IncidentRepository,
    private readonly cursors: AlertCursorRepository,
    private readonly router: NoticeRouter,
  ) {}

  /** Handles a project's verdicts in order. One that was handled before is skipped. */
  async receive(projectId: number, verdicts: readonly Verdict[]): Promise<void> {
    for (let start = 0; start < verdicts.length; start += VERDICTS_PER_TRANSACTION) {
      await this.router.transaction(projectId, async (context) => {
        for (const verdict of verdicts.slice(start, start + VERDICTS_PER_TRANSACTION))
          await this.handleVerdict(context, verdict);
      });
    }
  }

  /** Reviews some of the project's incidents whose `review_at` has come, as for a reminder or the end of a silence. */
  reviewDue(projectId: number): Promise<void> {
    return this.router.transaction(projectId, async (context) => {
      const { tx, now } = context;
      for (const incident of await this.incidents.due(tx, projectId, now, REVIEWS_PER_TRANSACTION)) {
        // After an outage the topic lags, and a reminder must not page for what has ended meanwhile.
        const cursor = await this.cursors.find(tx, incident.agent_id);
        const unhandled = cursor ? await this.verdicts.listAfter(tx, incident.agent_id, cursor.sequence) : [];
        for (const verdict of unhandled) await this.handleVerdict(context, verdict);
        // Those verdicts may have changed the incidents that were read above, so the next call reads them again.
        if (unhandled.length > 0) return;
        const agent = await this.incidents.findAgent(tx, incident.agent_id);
        if (agent) await this.reviewOrEnd(context, agent, incident);
      }
    });
  }

  private async handleVerdict(context: AlertContext, published: Verdict): Promise<void> {
    const agent = await this.cursors.advance(context.tx, context.projectId, published);
    if (!agent) return;
    // An erasure may have changed the stored copy since the verdict was published.
    const verdict = (await this.verdicts.find(context.tx, agent.id, published.sequence)) ?? published;
    const live = verdict.missing.length > 0 && !!(await this.environmentOf(context, agent, verdict))?.live;
    const open = await this.incidents.open(context.tx, agent.id, verdict.environment);
    const { ended, over, current } = applyVerdict(open, verdict, {
      id: agent.id,
      monitored: settingsOf(agent).monitor,
      live,
      outdated: await this.outdated(context, agent, verdict),
    });
    for (const ending of ended) await this.end(context, ending, verdict);
    for (const { incident, reason } of over)
      await this.end(context, { incident: await this.review(context, agent, incident), reason }, verdict);
    for (const incident of current) await this.review(context, agent, incident);
  }

  private async review(context: AlertContext, agent: Agent, before: Incident): Promise<Incident> {
    const [own, defaults] = [settingsOf(agent), this.config.settings];
    const routed = route(context, own.alert_integrations, { ...before.verdict, severity: severityOfIncident(before) });
    const silence = silenceOver(context.silences, before.verdict);
    const { coinciding, alreadyPaged } = await this.groupOf(context, before);
    // A recipient that was notified once stays informed, even if the routes or the severity have changed since.
    const everyone = new Set([TOPIC, ...routed.map(({ id }) => id), ...before.told.map(({ recipient }) => recipient)]);
    const { incident, alerts, reviewAt } = review(before, {
      now: context.now,
      realertMs: (own.realert_minutes ?? defaults.AGENTDRIFT_REALERT_MINUTES) * MINUTE_MS,
      maxAlerts: own.max_alerts ?? defaults.AGENTDRIFT_MAX_ALERTS,
      groupGraceMs: defaults.AGENTDRIFT_GROUP_GRACE_SECONDS * SECOND_MS,
      quietEnvironments: defaults.AGENTDRIFT_QUIET_ENVIRONMENTS,
      recipients: [...everyone].map((id) => ({ id, grouped: alreadyPaged.has(id) })),
      silence,
    });
    await this.incidents.save(context.tx, context.projectId, incident, reviewAt);
    if (alerts.length === 0) return incident;
    const shown = { ...incident, verdict: await this.withCurrentFigures(context, agent, incident.verdict) };
    for (const alert of alerts) {
      const notice = alertNotice(shown, alert, coinciding, this.noticeOptions(context));
      await this.router.queue(context, agent.id, alert.recipient, notice, silence);
      if (routed.length === 0 && alert.recipient === TOPIC) await this.router.logUnrouted(context, agent.id, notice);
    }
    return incident;
  }

  /** Retention may have removed the environment, and then no verdict will come to end the incident. */
  private async reviewOrEnd(context: AlertContext, agent: Agent, incident: Incident): Promise<void> {
    if (await this.environmentOf(context, agent, incident.verdict)) await this.review(context, agent, incident);
    else
      await this.end(
        context,
        { incident, reason: 'erased' },
        { ...incident.verdict, status: 'unknown', dimensions: [] },
      );
  }

  /** Everyone who was notified gets the end, even under a silence, so that no alert is left open. */
  private async end(context: AlertContext, ending: Ending, verdict: Verdict): Promise<void> {
    const { id, agent_id, told } = ending.incident;
    for (const { recipient, paged } of told)
      await this.router.queue(
        context,
        agent_id,
        recipient,
        endNotice(ending, verdict, paged, this.noticeOptions(context)),
      );
    await this.incidents.remove(context.tx, id);
    // Other incidents may be grouped under this one's page, and now have to page for themselves.
    if (told.some(({ paged }) => paged)) await this.incidents.reviewSoon(context.tx, context.projectId);
  }

  /**
   * Finds the recipients that a coinciding incident has already paged, for the same kinds of change and at least as
   * severely. A silenced incident does not count, since nobody is reminded of it.
   */
  private async groupOf(
    { tx, projectId, silences }: AlertContext,
    { kind, verdict }: Incident,
  ): Promise<{ coinciding: Coincidence[]; alreadyPaged: Set<number> }> {
    const coinciding = kind === 'drift' ? await this.episodes.coinciding(projectId, verdict.episode!, tx) : [];
    const pages = coinciding.length > 0 ? await this.incidents.activePages(tx, projectId, coinciding) : [];
    const covering = pages.filter(
      (page) =>
        !silenceOver(silences, page) &&
        includesChange(page.change ?? changeKinds(page.episode!), changeKinds(verdict.episode!)),
    );
    return { coinciding, alreadyPaged: new Set(covering.map(({ recipient }) => recipient)) };
  }

  /** After an outage of the alerter, verdicts that wait behind this one may end what it shows. */
  private async outdated(context: AlertContext, agent: Agent, verdict: Verdict): Promise<IncidentKind[]> {
    const { sequence, episode, silent_since } = verdict;
    const mayHaveEnded = sequence < agent.verdict_sequence && (episode !== null || silent_since !== null);
    const environment = mayHaveEnded && (await this.environmentOf(context, agent, verdict));
    if (!environment) return [];
    if (!episode) return environment.judgement?.silent_since === silent_since ? [] : ['silence'];
    return (await this.episodes.open(environment.id, context.tx))?.id === episode.id ? [] : ['drift'];
  }

  private async withCurrentFigures(context: AlertContext, agent: Agent, verdict: Verdict): Promise<Verdict> {
    const { tx, now } = context;
    const environment =
      now - Date.parse(verdict.at) > FRESH_FOR_MS && (await this.environmentOf(context, agent, verdict));
    if (!environment) return verdict;
    const open = await this.episodes.open(environment.id, tx);
    const pin = await this.pins.find(environment.id, tx);
    return {
      ...verdict,
      window: windowOf({ ...trailingHour(now), to: now }),
      dimensions: (await this.dimensions.judgeLastHour(agent, environment, pin, now, tx)).dimensions,
      episode: open && open.id === verdict.episode?.id ? open : verdict.episode,
    };
  }

  private environmentOf({ tx }: AlertContext, agent: Agent, verdict: Verdict): Promise<AgentEnvironment | undefined> {
    return this.agents.environment(agent, verdict.environment, tx);
  }

  private noticeOptions({ now }: AlertContext): NoticeOptions {
    return { now, publicUrl: this.config.publicUrl };
  }
}
