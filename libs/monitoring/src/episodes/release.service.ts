import type { Principal } from '@agentdrift/access';
import { DAY_MS, MINUTE_MS, type NewRelease, type ReleaseBudget, type ReleaseView } from '@agentdrift/contracts';
import { fullBudget } from '@agentdrift/engine';
import { Problem } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { AgentFinder, type FoundAgent } from '../agent-finder.js';
import { WatchService } from '../watch/watch.service.js';
import type { Release } from './release.entity.js';
import { ReleaseRepository } from './release.repository.js';

/** An announcement that is never followed by its change must not excuse one months later. */
const TIME_TO_ROLL_OUT_MS = 7 * DAY_MS;

const view = ({ field, value, soak_minutes, budget, announced_at, expires_at }: Release): ReleaseView => ({
  field,
  value,
  soak_minutes,
  budget: fullBudget(budget),
  announced_at: announced_at.toISOString(),
  expires_at: expires_at.toISOString(),
});

/** A mistyped signal would keep its default, and page for what was meant to be allowed. */
function refuseUnknownSignals(budget: ReleaseBudget): void {
  const known = ['all', ...Object.keys(fullBudget({}))];
  const unknown = Object.keys(budget).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const reason = `"${unknown}" is no signal with a budget. These are: ${known.join(', ')}`;
  throw new Problem(400, `budget: ${reason}`, { errors: [{ field: 'budget', reason }] });
}

@Injectable()
export class ReleaseService {
  constructor(
    private readonly finder: AgentFinder,
    private readonly releases: ReleaseRepository,
    private readonly watches: WatchService,
  ) {}

  async list({ agent }: FoundAgent): Promise<ReleaseView[]> {
    return (await this.releases.current(agent.id)).map(view);
  }

  /** Creates the agent if need be, and asks for a look, since the release may explain an episode that is open. */
  async announce(caller: Principal, name: string, announced: NewRelease): Promise<ReleaseView> {
    refuseUnknownSignals(announced.budget);
    return this.finder.change(await this.finder.findOrCreate(caller, name), async (lock) => {
      const { tx, agent, now } = lock;
      const expires_at = new Date(now + TIME_TO_ROLL_OUT_MS + announced.soak_minutes * MINUTE_MS);
      const release = { ...announced, agent_id: agent.id, announced_at: new Date(now), expires_at };
      await this.releases.save(tx, release);
      await this.watches.saveAgent(lock, [], { look_wanted_at: new Date(now) });
      return view(release);
    });
  }
}
