import {
  type CompareQuery,
  type DriftQuery,
  type DriftReport,
  type Report,
  settingsOf,
  worstStatusFirst,
} from '@agentdrift/contracts';
import { reportVersions, reportWindows } from '@agentdrift/engine';
import { Problem } from '@agentdrift/runtime';
import { type AgentEnvironment, RunReader, SummaryReader } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { timeRange } from '../time-range.js';
import { type FoundAgent, named } from './agent-finder.js';

const DEFAULT_WINDOW = 50;
const DEFAULT_BASELINE = 200;
const VALUES_NAMED_IN_ERROR = 20;

const UNJUDGED = { status: 'unknown', score: 0 } as const;

/** Of equally bad environments, the busiest. */
export const worstEnvironment = (environments: readonly AgentEnvironment[]): AgentEnvironment | undefined =>
  environments.toSorted(
    (a, b) => worstStatusFirst(a.judgement ?? UNJUDGED, b.judgement ?? UNJUDGED) || b.runs - a.runs,
  )[0];

@Injectable()
export class Reports {
  constructor(
    private readonly runs: RunReader,
    private readonly summaries: SummaryReader,
  ) {}

  async drift({ agent, environments }: FoundAgent, query: DriftQuery): Promise<DriftReport> {
    const environment =
      query.environment === undefined ? worstEnvironment(environments) : named(environments, query.environment);
    const { window = DEFAULT_WINDOW, baseline = DEFAULT_BASELINE } = query;
    const runs = await this.runs.latest({ environments: environment ? [environment] : [], limit: window + baseline });
    return {
      agent: agent.name,
      environment: environment?.name ?? null,
      environments: environments.map(({ name, judgement, runs }) => ({
        name,
        status: (judgement ?? UNJUDGED).status,
        runs,
      })),
      ...reportWindows(runs, { window, baseline, segmentBy: settingsOf(agent).segment_by }),
    };
  }

  async compare(found: FoundAgent, query: CompareQuery): Promise<Report> {
    const { field, a, b } = query;
    const range = timeRange(query);
    const summaryA = await this.summaries.total({ ...found, label: { field, value: a } }, range);
    const summaryB = await this.summaries.total({ ...found, label: { field, value: b } }, range);
    if (summaryA.runs === 0 || summaryB.runs === 0) await this.refuseUnseen(found, field, [a, b]);
    return reportVersions(field, a, b, summaryA, summaryB);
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
