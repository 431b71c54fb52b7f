import { type Explanation, WITHHELD } from '@agentdrift/contracts';
import { Columns2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { shown } from '../format.js';
import type { Parameters } from '../navigation.js';
import { Card, Facts } from '../ui/layout.js';

function RunLinks({ ids }: { ids: readonly string[] }): ReactNode {
  const agent = useAgent();
  return (
    <ul>
      {ids.map((id) => (
        <li key={id}>
          <Link className="mono" href={agent.href(['runs', id])}>
            {id}
          </Link>
        </li>
      ))}
    </ul>
  );
}

/** How the runs changed, the segment that holds the change, and typical runs of each side. */
export function ExplanationCards({
  explanation: { how, where },
  runs,
}: {
  explanation: Explanation;
  runs: Parameters;
}): ReactNode {
  const agent = useAgent();
  const [before, after] = [how.typical_before[0], how.typical_after[0]];
  return (
    <div className="stack">
      {how.summary && (
        <Card title="How the runs changed">
          <p>{how.summary}</p>
        </Card>
      )}
      {where && (
        <Card
          title="Where"
          aside={
            where.value !== WITHHELD && (
              <Link
                href={agent.href(['runs'], {
                  ...runs,
                  [where.source === 'versions' ? 'version' : 'metadata']: `${where.field}=${where.value}`,
                })}
              >
                See its runs
              </Link>
            )
          }
        >
          <p>{where.summary}</p>
          <Facts
            compact
            facts={[
              [where.field, where.value === WITHHELD ? 'Withheld, as it may be personal' : where.value],
              ['Share of runs', `${shown(where.baseline_share, 'share')} → ${shown(where.current_share, 'share')}`],
            ]}
          />
        </Card>
      )}
      {before !== undefined && after !== undefined && (
        <Card
          title="Example runs"
          aside={
            <Link className="button" href={agent.href(['runs', before], { with: after })}>
              <Columns2 />
              Side by side
            </Link>
          }
        >
          <Facts
            compact
            facts={[
              ['Typical before', <RunLinks key="before" ids={how.typical_before} />],
              ['Typical after', <RunLinks key="after" ids={how.typical_after} />],
            ]}
          />
        </Card>
      )}
    </div>
  );
}

export const explains = ({ how, where }: Explanation): boolean =>
  how.summary !== null || where !== null || (how.typical_before.length > 0 && how.typical_after.length > 0);
