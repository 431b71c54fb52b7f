import { ALERTS } from '@agentdrift/contracts';
import { eraseFromNotice, eraseFromVerdict } from '@agentdrift/engine';
import {
  type ChooseErased,
  copiesInColumn,
  copiesInOutbox,
  forNextAgents,
  MentionChooser,
} from '@agentdrift/monitoring';
import { Database, type Transaction } from '@agentdrift/platform';
import { type Cursor, type DataOwner, OwnsData } from '@agentdrift/privacy';
import { AgentRepository } from '@agentdrift/runs';
import { Injectable } from '@nestjs/common';
import { IncidentCloser } from '../incidents/incident-closer.js';
import type { Incident } from '../incidents/incident.js';
import { IncidentRepository } from '../incidents/incident.repository.js';
import { SEALED } from './sealed-columns.js';

const COPIES = [
  copiesInColumn<Incident>('incidents', 'incident', (incident, erased) => ({
    ...incident,
    verdict: eraseFromVerdict(incident.verdict, erased),
  })),
  copiesInColumn('deliveries', 'notice', eraseFromNotice),
  copiesInOutbox(ALERTS, eraseFromNotice),
];

@Injectable()
@OwnsData()
export class AlertingData implements DataOwner {
  readonly tables = [
    'alert_cursors',
    'alert_routes',
    'deliveries',
    'incidents',
    'integrations',
    'pipeline_notices',
    'silences',
  ];
  readonly sealedColumns = SEALED;
  readonly erasureStages: DataOwner['erasureStages'] = {
    notices: (erasure, after) => this.clean(erasure.projectId, after, this.chooser.erasedBy(erasure)),
  };
  readonly textUpgradeStages: DataOwner['textUpgradeStages'] = {
    notices: (projectId, after) => this.clean(projectId, after, this.chooser.personalText()),
  };

  constructor(
    private readonly database: Database,
    private readonly agents: AgentRepository,
    private readonly incidents: IncidentRepository,
    private readonly closer: IncidentCloser,
    private readonly chooser: MentionChooser,
  ) {}

  beforeErasingAgent(tx: Transaction, projectId: number, agentId: number): Promise<void> {
    return this.closer.closeOfAgent(tx, projectId, agentId);
  }

  /** An agent stays until the alerter has ended its incidents. */
  async agentsInUse(tx: Transaction, agentIds: readonly number[]): Promise<number[]> {
    const sql = 'SELECT DISTINCT agent_id FROM incidents WHERE agent_id = ANY($1)';
    return (await tx.query<{ agent_id: number }[]>(sql, [agentIds])).map(({ agent_id }) => agent_id);
  }

  /** Changes the copies of episodes in incidents, and in the notices that were or will be sent. */
  private clean(projectId: number, after: Cursor, choose: ChooseErased): Promise<Cursor | undefined> {
    return forNextAgents(this.database.manager, projectId, after, (agent) =>
      this.incidents.withLock(projectId, async (tx) => {
        const scope = { tx, agent, environments: await this.agents.environments(agent, tx) };
        for (const clean of COPIES) await clean(scope, choose);
      }),
    );
  }
}
