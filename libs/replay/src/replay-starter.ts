import type { Principal } from '@agentdrift/access';
import { type NewReplay, type ReplaySettings, variantOf } from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { ReplaySettingsRepository } from './storage/replay-settings.repository.js';
import { ReplayRepository } from './storage/replay.repository.js';

const MOST_UNFINISHED = 10;

function check(agent: string, settings: ReplaySettings, variant: string | undefined): void {
  if (!settings.enabled) throw new Problem(409, `Replay is off for "${agent}". Set replay.enabled to true.`);
  if (!settings.target) throw new Problem(409, `"${agent}" has nowhere to send a replay. Set replay.target.`);
  if (variant !== undefined && !variantOf(settings, variant)) {
    const known = Object.keys(settings.variants).join(', ') || 'none';
    throw new Problem(404, `"${agent}" has no variant named "${variant}". Its variants: ${known}.`);
  }
}

@Injectable()
export class ReplayStarter {
  constructor(
    private readonly finder: AgentFinder,
    private readonly settings: ReplaySettingsRepository,
    private readonly replays: ReplayRepository,
  ) {}

  /** Gives the id of a pending replay, which the replay service picks up. */
  async start(caller: Principal, name: string, request: NewReplay): Promise<string> {
    const found = await this.finder.find(caller, name);
    const target = request.target === undefined ? found.agent : (await this.finder.find(caller, request.target)).agent;
    return this.finder.change(found, async ({ tx, agent: source }) => {
      const settings = await this.settings.read(target, tx);
      check(target.name, settings, request.variant);
      if ((await this.replays.countActive(tx, source)).all >= MOST_UNFINISHED)
        throw new Problem(409, `"${source.name}" has ${MOST_UNFINISHED} unfinished replays. Wait, or cancel one.`);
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
