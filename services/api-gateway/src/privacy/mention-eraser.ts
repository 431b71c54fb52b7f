import { storedPair } from '@agentdrift/contracts';
import { forgetRuns, type Label, labelKey, type Mention, mentionedRuns } from '@agentdrift/engine';
import { WatchRepository } from '@agentdrift/monitoring';
import { type Cursor, erasedId, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { RunReader } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { type AgentScope, EpisodeCopies } from './episode-copies.js';

/** The metadata value that the erased runs were chosen by, as it was sent and as it is stored. */
function chosenLabels({ subject, hash }: Erasure): Label[] {
  if (subject.kind !== 'metadata') return [];
  const sent = [storableName(subject.key), storableName(subject.value)] as const;
  return [sent, storedPair(...sent, hash)].map(([field, value]) => ({ source: 'metadata', field, value }));
}

/** Removes erased runs' ids, and the values that only they had, from the watches and from every copy of an episode. */
@Injectable()
export class MentionEraser {
  constructor(
    private readonly copies: EpisodeCopies,
    private readonly watches: WatchRepository,
    private readonly runs: RunReader,
    private readonly erasures: ErasureRepository,
  ) {}

  /** Goes through all the project's agents, because a pin or an episode can outlive the run that would say whose it was. */
  purge(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    return this.copies.clean(erasure.projectId, after, {
      prepare: (scope) => this.purgeWatches(erasure, scope),
      choose: async (scope, runIds, labels) => {
        const runs = await this.erasures.targetsAmong(erasure, runIds);
        const gone = new Set(chosenLabels(erasure).map(labelKey));
        for (const label of await this.erasures.labelsAmong(erasure, labels))
          if (!(await this.othersHave(scope, label))) gone.add(labelKey(label));
        return { hasRun: (runId) => runs.has(runId), hasLabel: (label) => gone.has(labelKey(label)) };
      },
    });
  }

  /** A watch may hold runs that have expired, so it is searched by what the erased runs were chosen by, too. */
  private async purgeWatches(erasure: Erasure, { tx, environments }: AgentScope): Promise<void> {
    const [labels, [idField, chosenId] = []] = [chosenLabels(erasure), erasedId(erasure.subject)];
    for (const { id } of environments) {
      const state = await this.watches.load(tx, id);
      if (!state) continue;
      const erased = await this.erasures.targetsAmong(erasure, mentionedRuns(state));
      const hasRun = (run: Mention): boolean =>
        erased.has(run.run_id) ||
        (idField !== undefined && run[idField] === chosenId) ||
        labels.some(({ field, value }) => run.metadata?.[field] === value);
      await this.watches.save(tx, id, forgetRuns(state, hasRun));
    }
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
