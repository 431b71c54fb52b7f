import type { Principal } from '@agentdrift/access';
import { DAY_MS, isoTime, type PinRequest, type PinView, settingsOf } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import { timeRange } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { AgentFinder, type FoundAgent, named } from '../agent-finder.js';
import { SaveGate } from '../settings/save-gate.js';
import { WatchService } from '../watch/watch.service.js';
import { BaselineService } from './baseline.service.js';
import { pinView } from './pin-view.js';
import { PinRepository } from './pin.repository.js';

/** A person's requests to list, set and remove the pins of an agent's environments. */
@Injectable()
export class PinService {
  constructor(
    private readonly finder: AgentFinder,
    private readonly pins: PinRepository,
    private readonly baselines: BaselineService,
    private readonly watches: WatchService,
    private readonly gate: SaveGate,
  ) {}

  async list({ environments }: FoundAgent): Promise<PinView[]> {
    const views = [];
    for (const environment of environments) {
      const pin = await this.pins.find(environment.id);
      if (pin) views.push(pinView(environment, pin));
    }
    return views;
  }

  /** Pins each environment that has runs in the range, which by default is the last day. */
  async pin(caller: Principal, name: string, request: PinRequest): Promise<PinView[]> {
    const { to = Date.now(), from = to - DAY_MS } = request;
    const range = timeRange({ from, to });
    const found = await this.finder.find(caller, name, request.environment);
    return this.finder.change(found, async (lock) => {
      if (!settingsOf(lock.agent).monitor)
        throw new Problem(409, 'Monitoring is off for this agent. Turn it on first.');
      await this.gate.noteOverride(caller, lock, found.environments);
      const pinned = [];
      for (const environment of found.environments) {
        const result = await this.baselines.pin(lock, named(lock.environments, environment.name), range, caller.actor);
        if (result) pinned.push(result);
      }
      if (pinned.length === 0) {
        const period = `from ${isoTime(range.from)} to ${isoTime(range.to)}`;
        throw new Problem(400, `There is nothing to pin: ${name} has no runs ${period}.`);
      }
      const environments = pinned.map(({ environment }) => environment);
      await this.watches.saveAgent(lock, environments);
      return pinned.map(({ environment, pin }) => pinView(environment, pin));
    });
  }

  unpin(caller: Principal, found: FoundAgent): Promise<void> {
    return this.finder.change(found, async (lock) => {
      await this.gate.noteOverride(caller, lock, found.environments);
      const environments = [];
      for (const { name } of found.environments)
        environments.push(await this.baselines.unpin(lock, named(lock.environments, name)));
      await this.watches.saveAgent(lock, environments);
    });
  }
}
