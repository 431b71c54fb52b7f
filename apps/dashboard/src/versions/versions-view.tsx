import './versions.css';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent, type Version } from '../agent/agent.js';
import { counted, shown } from '../format.js';
import { runsWith } from '../runs/filter.js';
import { Card } from '../ui/layout.js';
import { Empty } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';

function Lifetime({ version }: { version: Version }): ReactNode {
  const { from, to } = useAgent().active!;
  const percent = (time: string): number => (100 * (Date.parse(time) - from)) / (to - from || 1);
  const [start, end] = [Math.min(percent(version.first_seen), 98), percent(version.last_seen)];
  return (
    <span className="meter accent">
      <span style={{ marginLeft: `${start}%`, width: `${Math.max(end - start, 2)}%` }} />
    </span>
  );
}

export function VersionsView(): ReactNode {
  const agent = useAgent();
  if (agent.versions.length === 0) {
    return (
      <div className="card">
        <Empty title="No versions recorded">
          Send <code>versions</code> with each trace, such as <code>prompt_version</code>, and a change can be traced to
          its release.
        </Empty>
      </div>
    );
  }
  return [...Map.groupBy(agent.versions, ({ field }) => field)].map(([field, values]) => (
    <Card key={field} title={field} note={counted(values.length, 'value')} flush>
      <div className="versions">
        <Table
          label={`Values of ${field}`}
          rows={values.map((version, at) => ({ ...version, previous: values[at - 1]?.value })).toReversed()}
          firstRows={20}
          columns={[
            { title: 'Value', kind: 'prose', cell: ({ value }) => <code>{value}</code> },
            {
              title: 'Runs',
              kind: 'number',
              cell: ({ value, runs }) => <Link href={agent.href(['runs'], runsWith(field, value))}>{shown(runs)}</Link>,
            },
            { title: 'First seen', cell: ({ first_seen }) => <Time at={first_seen} /> },
            { title: 'Last seen', cell: ({ last_seen }) => <Time at={last_seen} /> },
            { title: 'In use', desktop: true, cell: (version) => <Lifetime version={version} /> },
            {
              title: 'Compare',
              kind: 'actions',
              cell: ({ value, previous }) =>
                previous !== undefined && (
                  <Link className="number" href={agent.href(['compare'], { field, a: previous, b: value })}>
                    Compare with the one before
                  </Link>
                ),
            },
          ]}
        />
      </div>
    </Card>
  ));
}
