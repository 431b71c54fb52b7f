import {
  type CompareQuery,
  type DriftQuery,
  type DriftReport,
  isoTime,
  type Judgement,
  type Report,
  settingsOf,
  UNJUDGED,
  type VersionList,
} from '@agentdrift/contracts';
import {
  driftSentence,
  formatTime,
  REPORT_WINDOW,
  reportVersions,
  reportWindows,
  scoreFindings,
} from '@agentdrift/engine';
import { Problem } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { RunReader, timeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { type FoundAgent, named, worstEnvironment } from '../agent-finder.js';
import { DimensionReader } from '../baselines/dimension-reader.js';
import { findPin } from '../baselines/pin-view.js';
import { PinRepository } from '../baselines/pin.repository.js';
import { EpisodeRepository } from '../episodes/episode.repository.js';
import { EpisodeService } from '../episodes/episode.service.js';
import { SummaryReader } from '../summaries/summary.reader.js';

const VALUES_NAMED_IN_ERROR = 20;

/** The window's own sentence, unless that would contradict the status. */
function watchedSentence(
  { findings: inWindow, explanation, current_runs, baseline_runs }: Report,
  { status, findings }: Judgement,
): string {
  if (status === 'stable' && inWindow.length > 0)
    return `No drift is open, though the latest ${current_runs} runs differ from the ${baseline_runs} before them.`;
  if (findings.length === 0 || inWindow.length > 0) return explanation.summary;
  return driftSentence(findings, null, explanation.changes, explanation.where);
}

/** The latest window's tables under the watch's status. A window alone never means `drift`. */
function asWatched(report: Report, judgement: Judgement): Report {
  const { status, findings, missing } = judgement;
  const explanation = { ...report.explanation, summary: watchedSentence(report, judgement) };
  return { ...report, status, findings, missing, explanation, ...scoreFindings(findings) };
}

@Injectable()
export class Reports {
  constructor(
    private readonly runs: RunReader,
    private readonly privacy: PrivacyRepository,
    private readonly summaries: SummaryReader,
    private readonly episodes: EpisodeRepository,
    private readonly episodeService: EpisodeService,
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
  ) {}

  /** About the environment that the query names, or else the worst one. */
  async drift({ agent, environments }: FoundAgent, query: DriftQuery): Promise<Omit<DriftReport, 'paging'>> {
    const environment =
      query.environment === undefined ? worstEnvironment(environments) : named(environments, query.environment);
    const judgement = environment?.judgement ?? UNJUDGED;
    const settings = settingsOf(agent);
    const watched = query.window === undefined && query.baseline === undefined;
    const open = watched && environment ? await this.episodes.open(environment.id) : undefined;
    const episode = open && (await this.episodeService.withReport(agent.project_id, open.id));
    const { pin, shown } = await findPin(this.pins, environment);

    const windowReport = async (): Promise<Report> => {
      const { window = REPORT_WINDOW.current, baseline = REPORT_WINDOW.baseline } = query;
      const judged = environment && settings.monitor ? [environment] : [];
      const runs = await this.runs.latest({ environments: judged, limit: window + baseline });
      const compared = reportWindows(runs, { window, baseline, segmentBy: settings.segment_by });
      const report = watched ? asWatched(compared, judgement) : compared;
      if (!settings.monitor) report.explanation.summary = 'Monitoring is off.';
      else if (watched && judgement.silent_since)
        report.explanation.summary = `No runs since ${formatTime(judgement.silent_since)}.`;
      return report;
    };
    return {
      agent: agent.name,
      monitor: settings.monitor,
      ...shown,
      ...(episode ? { ...episode.report, status: 'drift', missing: judgement.missing } : await windowReport()),
      closest: watched && settings.monitor && !judgement.silent_since ? (judgement.closest ?? []) : [],
      collected: judgement.collected,
      silent_since: judgement.silent_since,
      episode: episode?.view ?? null,
      dimensions: (await this.dimensions.judgeLastHour(agent, environment, pin, Date.now())).dimensions,
      environments: environments.map(({ name, judgement, runs }) => ({
        name,
        status: (judgement ?? UNJUDGED).status,
        runs,
      })),
    };
  }

  async compare(found: FoundAgent, query: CompareQuery): Promise<Report> {
    const { field } = query;
    const [a, b] = await this.privacy.filedUnder(found.agent.project_id, field, [query.a, query.b]);
    const [summaryA, summaryB] = await this.summaries.pair(found, { field, a, b }, timeRange(query));
    if (summaryA.runs === 0 || summaryB.runs === 0) await this.refuseUnseen(found, field, [a, b]);
    return reportVersions(field, query.a, query.b, summaryA, summaryB);
  }

  async versions(found: FoundAgent): Promise<VersionList> {
    const seen = await this.summaries.values(found);
    return {
      versions: seen.map(({ first, last, ...value }) => ({
        ...value,
        first_seen: isoTime(first),
        last_seen: isoTime(last),
      })),
    };
  }

  /** A mistyped name must not read as "too few runs". */
  private async refuseUnseen(found: FoundAgent, field: string, wanted: readonly string[]): Promise<void> {
    const seen = await this.summaries.values(found);
    const some = (names: string[]): string =>
      [...new Set(names)].slice(-VALUES_NAMED_IN_ERROR).join(', ') || 'none yet';
    const values = seen.filter((item) => item.field === field).map(({ value }) => value);
    if (values.length === 0) {
      throw new Problem(
        404,
        `No run has the version field "${field}". The fields: ${some(seen.map((item) => item.field))}.`,
      );
    }
    const unseen = wanted.find((value) => !values.includes(value));
    if (unseen !== undefined) throw new Problem(404, `No run has ${field} "${unseen}". Its values: ${some(values)}.`);
  }
}
