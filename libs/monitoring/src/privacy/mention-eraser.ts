import { VERDICTS } from '@agentdrift/contracts';
import { eraseFromEpisode, eraseFromVerdict, forgetRuns, type Mention, mentionedRuns } from '@agentdrift/engine';
import { Database } from '@agentdrift/platform';
import { type Cursor, erasedId, type Erasure, ErasureRepository } from '@agentdrift/privacy';
import { AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { WatchRepository } from '../watch/watch.repository.js';
import { type AgentScope, type ChooseErased, copiesInColumn, copiesInOutbox, forNextAgents } from './episode-copies.js';
import { chosenLabels, MentionChooser } from './mention-chooser.js';

const COPIES = [
  copiesInColumn(
    'episodes',
    'episode',
    eraseFromEpisode,
    'environment_id IN (SELECT id FROM environments WHERE agent_id = $1)',
  ),
  copiesInColumn('verdicts', 'verdict', eraseFromVerdict),
  copiesInOutbox(VERDICTS, eraseFromVerdict),
];

/** Removes runs' ids and values from watches, episodes and verdicts, a few agents at a time. */
@Injectable()
export class MentionEraser {
  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly watches: WatchRepository,
    private readonly erasures: ErasureRepository,
    private readonly chooser: MentionChooser,
  ) {}

  /** Goes through all the project's agents, because a pin or an episode can outlive the run that would say whose it was. */
  purge(erasure: Erasure, after: Cursor): Promise<Cursor | undefined> {
    return this.clean(erasure.projectId, after, this.chooser.erasedBy(erasure), (scope) =>
      this.purgeWatches(erasure, scope),
    );
  }

  withholdPersonalText(projectId: number, after: Cursor): Promise<Cursor | undefined> {
    return this.clean(projectId, after, this.chooser.personalText(), (scope) => this.rewriteWatches(scope));
  }

  private clean(
    projectId: number,
    after: Cursor,
    choose: ChooseErased,
    cleanWatches: (scope: AgentScope) => Promise<void>,
  ): Promise<Cursor | undefined> {
    return forNextAgents(this.database.manager, projectId, after, ({ id }) =>
      this.agents.withLock(id, 'wait', async (tx, agent) => {
        const scope = { tx, agent, environments: await this.agents.environments(agent, tx) };
        await cleanWatches(scope);
        for (const clean of COPIES) await clean(scope, choose);
      }),
    );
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

  /** Loading a watch leaves its free text out, but that of an agent which sends no more runs is never saved again. */
  private async rewriteWatches({ tx, environments }: AgentScope): Promise<void> {
    for (const { id } of environments) {
      const state = await this.watches.load(tx, id);
      if (state) await this.watches.save(tx, id, state);
    }
  }
}
