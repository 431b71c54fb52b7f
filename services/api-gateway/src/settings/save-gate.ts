import { DimensionReader, Problem, type Sitting } from '@agentdrift/runtime';
import { PinRepository } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';

@Injectable()
export class SaveGate {
  constructor(
    private readonly pins: PinRepository,
    private readonly dimensions: DimensionReader,
  ) {}

  /** Refuses with 409 while the last hour of any pinned environment is `drift`. */
  async check({ tx, agent, environments, now }: Sitting): Promise<void> {
    const reasons = [];
    for (const environment of environments) {
      const pin = await this.pins.find(environment.id, tx);
      if (!pin) continue;
      const { findings } = await this.dimensions.judgeLastHour(agent, environment, pin, now, tx);
      reasons.push(...findings.map((finding) => ({ environment: environment.name, ...finding })));
    }
    if (reasons.length === 0) return;
    const found = reasons.map(({ environment, summary }) => `${summary} in ${environment}`).join('; ');
    const waysOut = 'Revert the config, pin a new baseline, or turn block_saves_on_regression off in the same save.';
    throw new Problem(
      409,
      `The save is blocked: the last hour has drifted from the pinned baseline. ${found}. ${waysOut}`,
      { reasons },
    );
  }
}
