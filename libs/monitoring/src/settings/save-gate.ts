import type { Principal } from '@agentdrift/access';
import { type Finding, settingsOf } from '@agentdrift/contracts';
import { Problem } from '@agentdrift/platform';
import type { AgentEnvironment } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { DimensionReader } from '../baselines/dimension-reader.js';
import { PinRepository } from '../baselines/pin.repository.js';
import type { AgentLock } from '../watch/agent-lock.js';

@Injectable()
export class SaveGate {
  constructor(
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
  ) {}

  /** Refuses with 409 while the last hour of any pinned environment is `drift`. */
  async check(lock: AgentLock): Promise<void> {
    const reasons = await this.reasons(lock, lock.environments);
    if (reasons.length === 0) return;
    const found = reasons.map(({ environment, summary }) => `${summary} in ${environment}`).join('; ');
    const waysOut = 'Revert the config, pin a new baseline, or turn block_saves_on_regression off in the same save.';
    throw new Problem(
      409,
      `The save is blocked: the last hour has drifted from the pinned baseline. ${found}. ${waysOut}`,
      { reasons },
    );
  }

  /** Call it before lifting the gate from these environments. If it was blocking saves, the audit log says so. */
  async noteOverride({ audit }: Principal, lock: AgentLock, environments: readonly AgentEnvironment[]): Promise<void> {
    const { monitor, block_saves_on_regression } = settingsOf(lock.agent);
    const reasons = monitor && block_saves_on_regression ? await this.reasons(lock, environments) : [];
    if (reasons.length === 0) return;
    audit.overrodeGate = true;
    audit.details = { drifting: reasons.map(({ environment, signal }) => ({ environment, signal })) };
  }

  private async reasons(
    { tx, agent, now }: AgentLock,
    environments: readonly AgentEnvironment[],
  ): Promise<(Finding & { environment: string })[]> {
    const reasons = [];
    for (const environment of environments) {
      const pin = await this.pins.find(environment.id, tx);
      if (!pin) continue;
      const { findings } = await this.dimensions.judgeLastHour(agent, environment, pin, now, tx);
      reasons.push(...findings.map((finding) => ({ environment: environment.name, ...finding })));
    }
    return reasons;
  }
}
