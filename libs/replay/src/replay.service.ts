import { may, type Principal } from '@agentdrift/access';
import {
  ACTIVE_REPLAY_STATUSES,
  type NewReplay,
  type ReplayList,
  type ReplayResultsQuery,
  type ReplayResultView,
  type ReplaySettings,
  type ReplayStatus,
  type ReplayView,
  variantOf,
} from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { ReplayResultRepository } from './storage/replay-result.repository.js';
import { ReplaySettingsRepository } from './storage/replay-settings.repository.js';
import { ReplaySpendingRepository } from './storage/replay-spending.repository.js';
import { ReplayRepository } from './storage/replay.repository.js';

const MAX_UNFINISHED = 10;

function check(agent: string, settings: ReplaySettings, variant: string | undefined): void {
  if (!settings.enabled) throw new Problem(409, `Replay is off for "${agent}". Set replay.enabled to true.`);
  if (!settings.target) throw new Problem(409, `"${agent}" has nowhere to send a replay. Set replay.target.`);
  if (variant !== undefined && !variantOf(settings, variant)) {
    const known = Object.keys(settings.variants).join(', ') || 'none';
    throw new Problem(404, `"${agent}" has no variant named "${variant}". Its variants: ${known}.`);
  }
}

/** What a caller can do with replays. The replay service runs them. */
@Injectable()
export class ReplayService {
  constructor(
    private readonly finder: AgentFinder,
    private readonly settings: ReplaySettingsRepository,
    private readonly replays: ReplayRepository,
    private readonly results: ReplayResultRepository,
    private readonly spending: ReplaySpendingRepository,
  ) {}

  async start(caller: Principal, name: string, request: NewReplay): Promise<ReplayView> {
    return this.find(caller, await this.create(caller, name, request));
  }

  async list(caller: Principal, name: string): Promise<ReplayList> {
    const { agent } = await this.finder.find(caller, name);
    const { next_run_at, failures, suspended_at } = await this.settings.schedule(agent);
    return {
      replays: await this.replays.list(agent),
      schedule: {
        next_run_at: next_run_at?.toISOString() ?? null,
        failures,
        suspended_at: suspended_at?.toISOString() ?? null,
      },
      spent_today_usd: await this.spending.today(agent),
    };
  }

  async find({ project }: Principal, id: string): Promise<ReplayView> {
    const replay = await this.replays.find(project.id, id);
    if (!replay) throw new Problem(404, `The project has no replay ${id}.`);
    return replay;
  }

  /** Their text is included only for a caller who may read text. */
  async listResults(caller: Principal, id: string, query: ReplayResultsQuery): Promise<ReplayResultView[]> {
    await this.find(caller, id);
    return this.results.list(caller.project.id, id, query, may(caller, 'text:read'));
  }

  pause(caller: Principal, id: string): Promise<ReplayView> {
    return this.changeStatus(caller, id, ['pending', 'running'], 'paused');
  }

  resume(caller: Principal, id: string): Promise<ReplayView> {
    return this.changeStatus(caller, id, ['paused'], 'pending');
  }

  cancel(caller: Principal, id: string): Promise<ReplayView> {
    return this.changeStatus(caller, id, ACTIVE_REPLAY_STATUSES, 'cancelled');
  }

  /** Asking twice is no error. */
  private async changeStatus(
    caller: Principal,
    id: string,
    from: readonly ReplayStatus[],
    to: ReplayStatus,
  ): Promise<ReplayView> {
    const changed = await this.replays.changeStatus(caller.project.id, id, from, to);
    const replay = await this.find(caller, id);
    if (changed || replay.status === to || replay.finished_at === null) return replay;
    throw new Problem(409, `The replay ${id} has ended: it is ${replay.status}.`);
  }

  private async create(caller: Principal, name: string, request: NewReplay): Promise<string> {
    const found = await this.finder.find(caller, name);
    const target = request.target === undefined ? found.agent : (await this.finder.find(caller, request.target)).agent;
    return this.finder.change(found, async ({ tx, agent: source }) => {
      const settings = await this.settings.read(target, tx);
      check(target.name, settings, request.variant);
      if ((await this.replays.countActive(tx, source)).all >= MAX_UNFINISHED)
        throw new Problem(409, `"${source.name}" has ${MAX_UNFINISHED} unfinished replays. Wait, or cancel one.`);
      const id = await this.replays.create(tx, {
        source,
        target,
        variant: request.variant ?? null,
        environment: request.environment ?? null,
        trigger: 'manual',
        requested_by: caller.actor,
        maxSessions: request.max_sessions ?? settings.max_sessions,
      });
      if (id) return id;
      const where = request.environment === undefined ? '' : ` in "${request.environment}"`;
      throw new Problem(
        409,
        `"${source.name}" has no sessions${where}. They are captured from llm spans that carry a whole "request".`,
      );
    });
  }
}
