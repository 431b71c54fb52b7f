import { type EpisodeView, roughly } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { asWords } from '../format.js';
import { Badge, SEVERITY_TONES, WordBadge } from '../ui/badges.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Time } from '../ui/text.js';
import { useEpisodes } from './use-episodes.js';

const lengthOf = ({ onset, resolution }: EpisodeView): string =>
  roughly((resolution ? Date.parse(resolution.at) : Date.now()) - Date.parse(onset.at));

export function Episodes(): ReactNode {
  const agent = useAgent();
  return (
    <Card title="Episodes" flush>
      <Loaded query={useEpisodes()}>
        {({ episodes }) => (
          <Table
            label="Episodes"
            rows={episodes}
            firstRows={10}
            empty={<Empty title="No episodes">This agent has not drifted.</Empty>}
            columns={[
              {
                title: 'Onset',
                cell: ({ id, onset }) => (
                  <Link href={agent.href([], { episode: id })}>
                    <Time at={onset.at} />
                  </Link>
                ),
              },
              {
                title: 'State',
                cell: ({ resolution }) => (
                  <Badge tone={resolution ? 'neutral' : 'bad'}>{asWords(resolution?.reason ?? 'open')}</Badge>
                ),
              },
              {
                title: 'Severity',
                desktop: true,
                cell: ({ severity }) => <WordBadge word={severity} tones={SEVERITY_TONES} />,
              },
              { title: 'Length', kind: 'number', desktop: true, cell: lengthOf },
              { title: 'Worst finding', kind: 'prose', cell: ({ findings }) => findings[0]?.summary },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
