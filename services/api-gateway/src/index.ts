import type { Service } from '@agentdrift/runtime';
import { Module } from '@nestjs/common';
import { KeysController } from './access/keys.controller.js';
import { ProjectsController } from './access/projects.controller.js';
import { AgentFinder } from './agents/agent-finder.js';
import { AgentsController } from './agents/agents.controller.js';
import { Reports } from './agents/reports.js';
import { serveApiDocumentation } from './api-documentation.js';
import { DeadLettersController } from './intake/dead-letters.controller.js';
import { ScoresController } from './intake/scores.controller.js';
import { RunsController } from './runs/runs.controller.js';

export { ingestForwarding } from './ingest-forwarding.js';

// prettier-ignore
@Module({
  controllers: [
    AgentsController,
    RunsController,
    ScoresController,
    DeadLettersController,
    ProjectsController,
    KeysController,
  ],
  providers: [
    AgentFinder,
    Reports,
  ],
})
class GatewayModule {}

export const apiGateway: Service = { module: GatewayModule, setUp: serveApiDocumentation };
