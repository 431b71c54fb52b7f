import type { Judgement } from '@agentdrift/contracts';
import { reportWindows } from '@agentdrift/engine';
import { type AgentEnvironment, RunReader } from '@agentdrift/store';
import { Injectable } from '@nestjs/common';

const LATEST_RUNS = 250;

@Injectable()
export class Judge {
  constructor(private readonly runs: RunReader) {}

  async judge(environment: AgentEnvironment): Promise<Judgement> {
    const { status, score, findings } = reportWindows(
      await this.runs.latest({ environments: [environment], limit: LATEST_RUNS }),
      {},
    );
    return { status, score, findings };
  }
}
