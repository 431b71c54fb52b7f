import { storedPair, WITHHELD } from '@agentdrift/contracts';
import { FREE_TEXT, type Label, labelKey, mayBeNamed } from '@agentdrift/engine';
import { type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { RunReader } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import type { AgentScope, ChooseErased } from './episode-copies.js';

/** Enough of a value's runs to tell whether many users share it. */
const RUNS_TO_JUDGE_BY = 1000;

/** The metadata value that the erased runs were chosen by, as it was sent and as it is stored. */
export function chosenLabels({ subject, hash }: Erasure): Label[] {
  if (subject.kind !== 'metadata') return [];
  const sent = [storableName(subject.key), storableName(subject.value)] as const;
  return [sent, storedPair(...sent, hash)].map(([field, value]) => ({ source: 'metadata', field, value }));
}

/** Decides which runs and labels to remove from the copies of an episode. */
@Injectable()
export class MentionChooser {
  constructor(
    private readonly runs: RunReader,
    private readonly erasures: ErasureRepository,
  ) {}

  /** The erased runs' ids, and the values that only they had. */
  erasedBy(erasure: Erasure): ChooseErased {
    return async (scope, runIds, labels) => {
      const runs = await this.erasures.targetsAmong(erasure, runIds);
      const gone = new Set(chosenLabels(erasure).map(labelKey));
      for (const label of await this.erasures.labelsAmong(erasure, labels))
        if (!(await this.othersHave(scope, label))) gone.add(labelKey(label));
      return { hasRun: (runId) => runs.has(runId), hasLabel: (label) => gone.has(labelKey(label)) };
    };
  }

  /** Free text, and the segments that may stand for one person. */
  personalText(): ChooseErased {
    return async (scope, _runIds, labels) => {
      const personal = new Set<string>();
      for (const label of labels) if (await this.mayBePersonal(scope, label)) personal.add(labelKey(label));
      return { ...FREE_TEXT, hasLabel: (label) => personal.has(labelKey(label)) };
    };
  }

  /** A short label whose runs have all expired stays. */
  private async mayBePersonal({ tx, environments }: AgentScope, { source, field, value }: Label): Promise<boolean> {
    if (source === 'versions' || value === WITHHELD) return false;
    if (FREE_TEXT.hasLabel({ source, field, value })) return true;
    const runs = await this.runs.latest({ environments, metadata: { [field]: value }, limit: RUNS_TO_JUDGE_BY }, tx);
    return runs.length > 0 && !mayBeNamed(field, value, runs);
  }

  /** Whether any of the agent's other runs had the value. A version's summaries outlast its runs. */
  private async othersHave({ tx, environments }: AgentScope, { source, field, value }: Label): Promise<boolean> {
    if (source === 'versions') {
      const sql =
        'SELECT FROM summaries WHERE environment_id = ANY($1) AND field = $2 AND value = $3 AND runs > 0 LIMIT 1';
      if ((await tx.query<unknown[]>(sql, [environments.map(({ id }) => id), field, value])).length > 0) return true;
    }
    return (
      (await this.runs.list({ environments, order: 'newest', limit: 1, [source]: { [field]: value } }, tx)).length > 0
    );
  }
}
