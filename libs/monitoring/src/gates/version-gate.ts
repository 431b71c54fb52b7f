import type { GateQuery, GateResult } from '@agentdrift/contracts';
import { gateMarkdown, judgeGate, sharedPeriod, type Timed } from '@agentdrift/engine';
import { Problem } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { ALL_TIME, finestWidthAt, type TimeRange } from '@agentdrift/runs';
import { parseSince, SINCE_FORMS } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { type FoundAgent, mainEnvironment } from '../agent-finder.js';
import { windowOf } from '../baselines/dimension-reader.js';
import { SummaryReader, type Traffic } from '../summaries/summary.reader.js';

@Injectable()
export class VersionGate {
  constructor(
    private readonly summaries: SummaryReader,
    private readonly privacy: PrivacyRepository,
  ) {}

  /** A version that has no runs yet is `inconclusive`, not an error: a rollout starts asking before its first run. */
  async judge({ agent, environments }: FoundAgent, query: GateQuery): Promise<GateResult> {
    const { field, since } = query;
    const [a, b] = await this.privacy.filedUnder(agent.project_id, field, [query.a, query.b]);
    const now = Date.now();
    const from = since === undefined ? ALL_TIME.from : Math.max(ALL_TIME.from, parseSince(since, now));
    if (Number.isNaN(from)) throw new Problem(400, `since: expected ${SINCE_FORMS}`);
    if (a === b) throw new Problem(400, '"a" and "b" are the same version.');
    const main = mainEnvironment(environments);
    const judged = field === 'environment' || !main ? environments : [main];
    const [current, candidate] = [a, b].map((value): Traffic => ({
      agent,
      environments: judged,
      label: { field, value },
    })) as [Traffic, Traffic];
    const shared = await this.sideBySide(current, candidate, { ...ALL_TIME, from }, now);
    const range = shared ?? { ...ALL_TIME, from };
    const gate = judgeGate(...(await this.summaries.pair({ agent, environments: judged }, { field, a, b }, range)));
    const markdown = gateMarkdown(gate, { baseline: `${field} ${query.a}`, candidate: `${field} ${query.b}` }, shared);
    return { ...gate, period: shared && windowOf(shared), markdown };
  }

  private async sideBySide(
    current: Traffic,
    candidate: Traffic,
    range: TimeRange,
    now: number,
  ): Promise<TimeRange | null> {
    const { field, value } = candidate.label!;
    const seen = (await this.summaries.values(candidate)).find((item) => item.field === field && item.value === value);
    if (!seen || seen.last < range.from) return null;
    const lifetime = { from: Math.max(range.from, seen.first), to: seen.last + 1 };
    const width = finestWidthAt(lifetime.from, now);
    const timed = async (traffic: Traffic): Promise<Timed[]> =>
      (await this.summaries.series(traffic, lifetime, width, 'runs')).flatMap(({ first, last, summary: { runs } }) => [
        { at: first, runs: runs / 2 },
        { at: last, runs: runs / 2 },
      ]);
    const period = sharedPeriod(await timed(current), await timed(candidate));
    return period && { from: period.from, to: period.to + 1 };
  }
}
