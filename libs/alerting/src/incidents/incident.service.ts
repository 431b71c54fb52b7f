import {
  type Coincidence,
  MINUTE_MS,
  route,
  SECOND_MS,
  settingsOf,
  silenceOver,
  type Verdict,
} from '@agentdrift/contracts';
import { DimensionReader, EpisodeRepository, PinRepository, trailingHour, windowOf } from '@agentdrift/monitoring';
import { Config } from '@agentdrift/platform';
import { type Agent, type AgentEnvironment, AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { NoticeRouter, type Round } from '../routing/notice-router.js';
import { AlertCursorRepository } from './alert-cursor.repository.js';
import { changeKinds, includesChange } from './grouping.js';
import {
  type Incident,
  type IncidentKind,
  IncidentRepository,
  severityOfIncident,
  TOPIC,
} from './incident.repository.js';
import { applyVerdict, type Ending } from './lifecycle.js';
import { alertNotice, type Dateline, endNotice } from './notices.js';
import { review } from './review.js';

/** A notice about an older verdict reads its numbers afresh. */
const FRESH_FOR_MS = MINUTE_MS;

/** Keeps incidents in step with verdicts, and their recipients in step with incidents. */
@Injectable()
export class IncidentService {
  constructor(
    private readonly config: Config,
    private readonly agents: AgentRepository,
    private readonly episodes: EpisodeRepository,
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
    private readonly incidents: IncidentRepository,
    private readonly cursors: AlertCursorRepository,
    private readonly router: NoticeRouter,
  ) {}

  async hear(round: Round, verdict: Verdict): Promise<void> {
    const agent = await this.cursors.advance(round.tx, round.projectId, verdict);
    if (!agent) return;
    const live = verdict.missing.length > 0 && !!(await this.environmentOf(round, agent, verdict))?.live;
    const open = await this.incidents.open(round.tx, agent.id, verdict.environment);
    const { ended, over, current } = applyVerdict(open, verdict, {
      id: agent.id,
      monitored: settingsOf(agent).monitor,
      live,
      outdated: await this.outdated(round, agent, verdict),
    });
    for (const ending of ended) await this.end(round, ending, verdict);
    for (const { incident, reason } of over)
      await this.end(round, { incident: await this.review(round, agent, incident), reason }, verdict);
    for (const incident of current) await this.review(round, agent, incident);
  }

  async review(round: Round, agent: Agent, before: Incident): Promise<Incident> {
    const [own, defaults] = [settingsOf(agent), this.config.settings];
    const routed = route(round, own.alert_integrations, { ...before.verdict, severity: severityOfIncident(before) });
    const silence = silenceOver(round.silences, before.verdict);
    const { coinciding, alreadyPaged } = await this.groupOf(round, before);
    // Those who were told once stay informed, even if the routes or the severity have changed since.
    const everyone = new Set([TOPIC, ...routed.map(({ id }) => id), ...before.told.map(({ recipient }) => recipient)]);
    const { incident, alerts, reviewAt } = review(before, {
      now: round.now,
      realertMs: (own.realert_minutes ?? defaults.AGENTDRIFT_REALERT_MINUTES) * MINUTE_MS,
      maxAlerts: own.max_alerts ?? defaults.AGENTDRIFT_MAX_ALERTS,
      groupGraceMs: defaults.AGENTDRIFT_GROUP_GRACE_SECONDS * SECOND_MS,
      quietEnvironments: defaults.AGENTDRIFT_QUIET_ENVIRONMENTS,
      recipients: [...everyone].map((id) => ({ id, grouped: alreadyPaged.has(id) })),
      silence,
    });
    await this.incidents.save(round.tx, round.projectId, incident, reviewAt);
    if (alerts.length === 0) return incident;
    const shown = { ...incident, verdict: await this.freshened(round, agent, incident.verdict) };
    for (const alert of alerts) {
      const notice = alertNotice(shown, alert, coinciding, this.dateline(round));
      await this.router.post(round, agent.id, alert.recipient, notice, silence);
      if (routed.length === 0 && alert.recipient === TOPIC) await this.router.logUnrouted(round, agent.id, notice);
    }
    return incident;
  }

  /** A review that no verdict has prompted. Retention may have removed the environment, and then no verdict will come. */
  async revisit(round: Round, agent: Agent, incident: Incident): Promise<void> {
    if (await this.environmentOf(round, agent, incident.verdict)) await this.review(round, agent, incident);
    else
      await this.end(round, { incident, reason: 'erased' }, { ...incident.verdict, status: 'unknown', dimensions: [] });
  }

  /** The end goes to all who heard of the incident, also under a silence, so that nothing is left open. */
  private async end(round: Round, ending: Ending, verdict: Verdict): Promise<void> {
    const { id, agent_id, told } = ending.incident;
    for (const { recipient, paged } of told)
      await this.router.post(round, agent_id, recipient, endNotice(ending, verdict, paged, this.dateline(round)));
    await this.incidents.remove(round.tx, id);
    // Its page may have stood for others.
    if (told.some(({ paged }) => paged)) await this.incidents.reviewSoon(round.tx, round.projectId);
  }

  /**
   * Another incident's page stands for this one's only if it told of the same kinds of change, no more mildly. A
   * silenced incident's stands for no other, since nobody is reminded of it.
   */
  private async groupOf(
    { tx, projectId, silences }: Round,
    { kind, verdict }: Incident,
  ): Promise<{ coinciding: Coincidence[]; alreadyPaged: Set<number> }> {
    const coinciding = kind === 'drift' ? await this.episodes.coinciding(projectId, verdict.episode!, tx) : [];
    const pages = coinciding.length > 0 ? await this.incidents.standingPages(tx, projectId, coinciding) : [];
    const heard = pages.filter(
      (page) =>
        !silenceOver(silences, page) &&
        includesChange(page.change ?? changeKinds(page.episode!), changeKinds(verdict.episode!)),
    );
    return { coinciding, alreadyPaged: new Set(heard.map(({ recipient }) => recipient)) };
  }

  /** After an outage of the alerter, verdicts that wait behind this one may end what it shows. */
  private async outdated(round: Round, agent: Agent, verdict: Verdict): Promise<IncidentKind[]> {
    const { sequence, episode, silent_since } = verdict;
    const mayHaveEnded = sequence < agent.verdict_sequence && (episode !== null || silent_since !== null);
    const environment = mayHaveEnded && (await this.environmentOf(round, agent, verdict));
    if (!environment) return [];
    if (!episode) return environment.judgement?.silent_since === silent_since ? [] : ['silence'];
    return (await this.episodes.open(environment.id, round.tx))?.id === episode.id ? [] : ['drift'];
  }

  private async freshened(round: Round, agent: Agent, verdict: Verdict): Promise<Verdict> {
    const { tx, now } = round;
    const environment =
      now - Date.parse(verdict.at) > FRESH_FOR_MS && (await this.environmentOf(round, agent, verdict));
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

  private environmentOf({ tx }: Round, agent: Agent, verdict: Verdict): Promise<AgentEnvironment | undefined> {
    return this.agents.environment(agent, verdict.environment, tx);
  }

  private dateline({ now }: Round): Dateline {
    return { now, publicUrl: this.config.publicUrl };
  }
}
