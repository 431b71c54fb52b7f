import type { CallMeasures, ReplayResultView, ReplayView } from '@agentdrift/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { client } from '../api/client.js';
import { shown } from '../format.js';
import { href } from '../navigation.js';
import { Badge } from '../ui/badges.js';
import { Card } from '../ui/layout.js';
import { Empty, Loaded, Notice } from '../ui/states.js';
import { More } from '../ui/table.js';
import { TextBlock } from '../ui/text.js';
import { Answer } from './answer.js';

const PAIRS_AT_A_TIME = 10;
const TOOLS = { same: null, other_arguments: 'Other arguments', different: 'Other tools' };

const measures = ({ latency_ms, output_tokens, cost_usd, refused }: CallMeasures): string =>
  [shown(latency_ms, 'ms'), `${shown(output_tokens)} tokens`, shown(cost_usd, 'usd'), refused && 'refused']
    .filter(Boolean)
    .join(' · ');

function Pair({ result, agent }: { result: ReplayResultView; agent: string }): ReactNode {
  const { run_id, distance, tools, identical, error, recorded, replayed, text } = result;
  const toolChange = tools && TOOLS[tools];
  return (
    <li className="padded stack tight divided">
      <div className="row">
        <Link className="mono" href={href(['agents', agent, 'runs', run_id])}>
          {run_id}
        </Link>
        {identical && <Badge tone="good">Identical</Badge>}
        {toolChange && <Badge tone="warn">{toolChange}</Badge>}
        {distance !== null && <span className="muted small number push">Distance {shown(distance)}</span>}
      </div>
      {text && (
        <details>
          <summary className="muted clip">{text.prompt}</summary>
          <TextBlock label="Prompt" value={text.prompt} />
        </details>
      )}
      <div className="columns">
        {text ? (
          <Answer label={`Recorded · ${measures(recorded)}`} answer={text.recorded} />
        ) : (
          <p>Recorded · {measures(recorded)}</p>
        )}
        {replayed &&
          (text?.replayed ? (
            <Answer label={`New · ${measures(replayed)}`} answer={text.replayed} />
          ) : (
            <p>New · {measures(replayed)}</p>
          ))}
        {error && (
          <Notice tone="warn">
            <strong>{error}</strong> {text?.error_detail}
          </Notice>
        )}
      </div>
    </li>
  );
}

export function Pairs({ replay: { id, done, source } }: { replay: ReplayView }): ReactNode {
  const [limit, setLimit] = useState(PAIRS_AT_A_TIME);
  const query = useQuery({
    queryKey: ['replay results', id, limit, done],
    queryFn: async ({ signal }) =>
      (await client.GET('/api/v1/replays/{id}/results', { params: { path: { id }, query: { limit } }, signal })).data!,
    placeholderData: keepPreviousData,
  });
  return (
    <Card title="Recorded and new answers" note="Those that differ most come first, and errors last." flush>
      <Loaded query={query}>
        {({ results }) =>
          results.length === 0 ? (
            <Empty title="No answers" />
          ) : (
            <>
              <ol>
                {results.map((result) => (
                  <Pair key={result.session_id} result={result} agent={source} />
                ))}
              </ol>
              {results.length === limit && limit < done && (
                <More onClick={() => setLimit(limit + PAIRS_AT_A_TIME)}>Show more</More>
              )}
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
