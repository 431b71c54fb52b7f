import { isoTime, type Judgement, SECOND_MS, settingsOf, worstStatusFirst } from '@agentdrift/contracts';
import {
  type AgentEnvironment,
  AgentRepository,
  ArrivalRepository,
  type Arrivals,
  fineCells,
  type LockedAgent,
  RUNS_PER_TAKE,
  SummaryRepository,
  type Transaction,
  VerdictRepository,
} from '@agentdrift/store';
import { Injectable } from '@nestjs/common';
import { Judge } from './judge.js';
import { Pacing } from './pacing.js';

const PAUSE_AFTER_FAILURE_MS = 5 * SECOND_MS;
const FINDINGS_IN_LIST = 3;

const gist = (judgement: Judgement | null): string =>
  JSON.stringify([
    judgement?.status ?? 'unknown',
    (judgement?.findings ?? []).map(({ signal, subject, severity }) => `${signal} ${subject} ${severity}`).sort(),
  ]);

function latestStart(known: Date | null, runs: Arrivals['new']): Date | null {
  const latest = runs.reduce((most, run) => Math.max(most, run.started_at), known?.getTime() ?? -1);
  return latest < 0 ? null : new Date(latest);
}

/** One look at one agent, in one transaction: summarise what has arrived, judge it, and announce what changed. */
@Injectable()
export class Looker {
  private readonly pacing = new Pacing();

  constructor(
    private readonly agents: AgentRepository,
    private readonly arrivals: ArrivalRepository,
    private readonly summaries: SummaryRepository,
    private readonly verdicts: VerdictRepository,
    private readonly judge: Judge,
  ) {}

  /** Gives undefined if another replica is looking, or just has. */
  look(agentId: number): Promise<{ announced: boolean } | undefined> {
    return this.agents.withLock(agentId, 'skip', async (tx, agent) => {
      const now = Date.now();
      const sequenceBefore = agent.verdict_sequence;
      const environments = await this.agents.environments(agent, tx);
      const arrivals = await this.arrivals.take(tx, agent.id, environments);
      for (const [index, environment] of environments.entries()) {
        await this.lookAtEnvironment(tx, agent, environment, arrivals[index]!, now);
      }
      const taken = arrivals.reduce((sum, { newRuns, revised }) => sum + newRuns + revised.length, 0);
      const pause = taken >= RUNS_PER_TAKE / 2 ? 0 : this.pacing.pauseAfterLook(agent.id, taken, now);
      const [worst] = environments.flatMap(({ judgement }) => judgement ?? []).sort(worstStatusFirst);
      const lastRuns = environments.flatMap(({ last_run_at }) => last_run_at?.getTime() ?? []);
      await this.agents.update(tx, agent.id, {
        runs: environments.reduce((sum, { runs }) => sum + runs, 0),
        last_run_at: lastRuns.length > 0 ? new Date(Math.max(...lastRuns)) : null,
        status: worst?.status ?? 'unknown',
        score: worst?.score ?? 0,
        findings: worst?.findings.slice(0, FINDINGS_IN_LIST) ?? [],
        verdict_sequence: agent.verdict_sequence,
        look_requested: false,
        next_look_at: new Date(now + pause),
      });
      return { announced: agent.verdict_sequence > sequenceBefore };
    });
  }

  async postpone(agentId: number): Promise<void> {
    const next_look_at = new Date(Date.now() + PAUSE_AFTER_FAILURE_MS);
    await this.agents.withLock(agentId, 'skip', (tx) => this.agents.update(tx, agentId, { next_look_at }));
  }

  private async lookAtEnvironment(
    tx: Transaction,
    agent: LockedAgent,
    environment: AgentEnvironment,
    arrivals: Arrivals,
    now: number,
  ): Promise<void> {
    const cells = fineCells(arrivals, settingsOf(agent).segment_by);
    if (cells.length === 0 && arrivals.newRuns === 0 && !agent.look_requested) return;
    await this.summaries.add(tx, environment.id, cells, now);
    const judgement = await this.judge.judge(environment);
    if (gist(judgement) !== gist(environment.judgement)) {
      await this.verdicts.announce(tx, agent, {
        project: agent.project,
        agent: agent.name,
        environment: environment.name,
        sequence: ++agent.verdict_sequence,
        at: isoTime(now),
        previous_status: environment.judgement?.status ?? 'unknown',
        ...judgement,
      });
    }
    const change = {
      judgement,
      runs: environment.runs + arrivals.newRuns,
      last_run_at: latestStart(environment.last_run_at, arrivals.new),
    };
    await this.agents.updateEnvironment(tx, environment.id, change);
    Object.assign(environment, change);
  }
}
