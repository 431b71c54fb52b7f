import { type Finding, settingsOf } from '@agentdrift/contracts';
import { DimensionReader, type Principal, Problem, type Sitting } from '@agentdrift/runtime';
import { type AgentEnvironment, PinRepository } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';

@Injectable()
export class SaveGate {
  constructor(
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
  ) {}

  /** Refuses with 409 while the last hour of any pinned environment is `drift`. */
  async check(sitting: Sitting): Promise<void> {
    const reasons = await this.reasons(sitting, sitting.environments);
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
  async noteOverride({ audit }: Principal, sitting: Sitting, environments: readonly AgentEnvironment[]): Promise<void> {
    const { monitor, block_saves_on_regression } = settingsOf(sitting.agent);
    const reasons = monitor && block_saves_on_regression ? await this.reasons(sitting, environments) : [];
    if (reasons.length === 0) return;
    audit.overrodeGate = true;
    audit.details = { drifting: reasons.map(({ environment, signal }) => ({ environment, signal })) };
  }

  private async reasons(
    { tx, agent, now }: Sitting,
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
