import { type Fingerprint, isQuietEnvironment, LIMITS } from '@agentdrift/contracts';
import { Config } from '@agentdrift/platform';
import { AgentDirectory, AgentRepository, type KnownAgent } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import type { AgentLock } from '../watch/agent-lock.js';
import { WatchService } from '../watch/watch.service.js';
import { isShared, needsPlace, placeRun } from './environment-limit.js';

/** Finds an environment for a run whose own is new or archived. */
@Injectable()
export class EnvironmentResolver {
  /**
   * The ids of a full agent's two shared environments, by whether they are quiet. An entry lasts while the agent is in the
   * directory's cache, and spares a query for each run of an agent that has ids in its environments' names.
   */
  private readonly overflows = new WeakMap<KnownAgent, Map<boolean, number>>();

  constructor(
    private readonly config: Config,
    private readonly directory: AgentDirectory,
    private readonly agents: AgentRepository,
    private readonly watches: WatchService,
  ) {}

  /** Gives the environment's id, or nothing if the agent has been deleted. */
  async idFor(agent: KnownAgent, run: Fingerprint): Promise<number | undefined> {
    const { environmentIds } = agent;
    const hasRoom = environmentIds.size < LIMITS.environmentsPerAgent;
    const id = hasRoom
      ? await this.directory.openEnvironment(agent.id, run.environment)
      : ((await this.overflowFor(agent, run)) ??
        (await this.watches.withLock(agent.id, 'wait', (lock) => this.makeRoom(lock, agent, run))));
    if (id !== undefined) environmentIds.set(run.environment, id);
    return id;
  }

  /** The shared environment, if the run goes to one that exists. That changes nothing, so it needs no lock. */
  private async overflowFor(agent: KnownAgent, run: Fingerprint): Promise<number | undefined> {
    if (!needsPlace(run.environment)) return undefined;
    const patterns = this.config.settings.AGENTDRIFT_QUIET_ENVIRONMENTS;
    const quiet = isQuietEnvironment(patterns, run.environment);
    const overflows = this.overflows.get(agent) ?? new Map<boolean, number>();
    if (overflows.has(quiet)) return overflows.get(quiet);
    const environments = await this.agents.environments({ id: agent.id, name: run.agent });
    const { name } = placeRun(run, environments, patterns);
    const shared = isShared(name) ? environments.find((candidate) => candidate.name === name) : undefined;
    if (shared) this.overflows.set(agent, overflows.set(quiet, shared.id));
    return shared?.id;
  }

  private async makeRoom(lock: AgentLock, known: KnownAgent, run: Fingerprint): Promise<number> {
    const { tx, agent, environments } = lock;
    const { name, displaced } = placeRun(run, environments, this.config.settings.AGENTDRIFT_QUIET_ENVIRONMENTS);
    if (displaced) {
      await this.watches.saveAgent(lock, [await this.watches.retire(lock, displaced)]);
      await this.directory.archiveEnvironment(tx, displaced.id);
      known.environmentIds.delete(displaced.name);
    }
    return this.directory.openEnvironment(agent.id, name, tx);
  }
}
