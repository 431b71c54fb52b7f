import { Caller, may, type Principal } from '@agentdrift/access';
import {
  type Run,
  type RunList,
  runListSchema,
  runSchema,
  type RunsQuery,
  runsQuerySchema,
} from '@agentdrift/contracts';
import { AgentFinder } from '@agentdrift/monitoring';
import { API_ROOT, Endpoint, Problem } from '@agentdrift/platform';
import { PrivacyRepository } from '@agentdrift/privacy';
import { BlockRepository, RunReader, timeRange } from '@agentdrift/runs';
import { storableName } from '@agentdrift/traces';
import { Controller, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { readCursor, writeCursor } from './cursor.js';
import { runDetail, runSummary, withTextHidden } from './run-views.js';

@ApiTags('Runs')
@Controller(API_ROOT)
export class RunsController {
  constructor(
    private readonly finder: AgentFinder,
    private readonly runs: RunReader,
    private readonly blocks: BlockRepository,
    private readonly privacy: PrivacyRepository,
  ) {}

  @Endpoint('GET', 'agents/:name/runs', {
    summary: "List an agent's runs, newest first",
    permission: 'drift:read',
    response: runListSchema,
  })
  async list(
    @Caller() caller: Principal,
    @Param('name') name: string,
    @Query({ schema: runsQuerySchema }) query: RunsQuery,
  ): Promise<RunList> {
    const { limit, offset, cursor, status, tool, version, metadata, conversation_id, user_id } = query;
    const { environments } = await this.finder.find(caller, name, query.environment);
    const found = await this.runs.list({
      environments,
      order: 'newest',
      limit: limit + 1,
      offset,
      after: cursor === undefined ? undefined : readCursor(cursor),
      ...timeRange(query),
      status,
      tool,
      versions: version,
      metadata,
      conversation_id,
      user_id,
      hash: (await this.privacy.of(caller.project.id)).hash,
    });
    const page = found.slice(0, limit);
    return {
      runs: page.map(runSummary),
      next_cursor: found.length > limit ? writeCursor(page.at(-1)!.fingerprint) : null,
    };
  }

  @Endpoint('GET', 'runs/:run_id', {
    summary: 'One run, with its spans and fingerprint',
    description: 'A caller without `text:read` gets it with no text, and with `text_hidden`.',
    permission: 'drift:read',
    response: runSchema,
  })
  async read(@Caller() caller: Principal, @Param('run_id') runId: string): Promise<Run> {
    const { project } = caller;
    const run = await this.runs.find(project.id, storableName(runId));
    if (!run) throw new Problem(404, `The project ${project.name} has no run "${runId}".`);
    const detail = runDetail(run, await this.blocks.read(project.id, run.block_id, run.fingerprint.run_id));
    return may(caller, 'text:read') ? detail : withTextHidden(run, detail);
  }
}
