import { Config, Jobs, outage, withDeadline } from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import type { Principal } from './principal.js';
import { ProjectRepository } from './project.repository.js';
import { RateLimit } from './rate-limit.js';

@Injectable()
export class RateLimits {
  private readonly byProject = new Map<number, RateLimit>();

  constructor(
    private readonly config: Config,
    private readonly projects: ProjectRepository,
    private readonly jobs: Jobs,
  ) {}

  /** Refuses a project that is over its limit, before its body is read. Gives the limit to spend from, if it has one. */
  async enforce({ id, name }: Principal['project']): Promise<RateLimit | undefined> {
    const { settings, cluster, patienceMs } = this.config;
    const project = await withDeadline(patienceMs, this.projects.find(name), outage);
    const perSecond = project?.traces_per_second ?? settings.AGENTDRIFT_TRACES_PER_SECOND;
    if (perSecond === undefined) return undefined;
    let limit = this.byProject.get(id);
    if (limit?.perSecond !== perSecond) {
      const key = `${cluster?.AGENTDRIFT_TOPIC_PREFIX}agentdrift:rate:${id}:${perSecond}`;
      this.byProject.set(id, (limit = new RateLimit(perSecond, this.jobs.redis, key)));
    }
    limit.check();
    return limit;
  }
}
