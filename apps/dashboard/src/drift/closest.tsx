import type { NearMiss } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { shown } from '../format.js';
import { Card } from '../ui/layout.js';
import { Table } from '../ui/table.js';

export function Closest({ closest }: { closest: NearMiss[] }): ReactNode {
  return (
    <Card title="Closest to drift" note="The moves that the watch weighed, and what held each back." flush>
      <Table
        label="Closest to drift"
        rows={closest}
        columns={[
          { title: 'Move', kind: 'prose', cell: ({ summary }) => summary },
          {
            title: 'Evidence',
            kind: 'number',
            cell: ({ evidence, needed_evidence }) =>
              `${shown(Math.round(evidence))} (needs ${Math.round(needed_evidence)})`,
          },
        ]}
      />
    </Card>
  );
}
