import type { EpisodeView } from '@agentdrift/contracts';
import { describeOverBudget } from '@agentdrift/engine';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { href } from '../navigation.js';
import { Notice } from '../ui/states.js';

/** What a person on call should know before acting on a report. */
export function Notes({ episode }: { episode: EpisodeView | null }): ReactNode {
  const { pin, dimensions } = useAgent().report;
  const warnings = pin && !episode ? dimensions.filter(({ status }) => status === 'warn') : [];
  return (
    <>
      {warnings.map(({ signal, label, reason }) => (
        <Notice key={signal} tone="warn">
          <strong>{label}</strong>, in the last hour against the pinned baseline: {reason}.
        </Notice>
      ))}
      {episode?.intended && (
        <Notice tone="accent">This coincides with an announced release, and is within its budget.</Notice>
      )}
      {episode?.over_budget && <Notice tone="warn">{describeOverBudget(episode.over_budget)}</Notice>}
      {episode?.improvement_only && <Notice tone="good">Every finding is an improvement.</Notice>}
      {episode?.past && <Notice tone="neutral">Found in history that was sent later, so it alerted nobody.</Notice>}
      {episode && episode.coinciding.length > 0 && (
        <Notice tone="warn">
          Other agents drifted at the same time:
          <ul>
            {episode.coinciding.map(({ agent, environment, ordinal, models, tools }) => (
              <li key={`${agent} ${environment} ${ordinal}`}>
                <p>
                  <Link href={href(['agents', agent], { environment })}>{agent}</Link>, which shares{' '}
                  {[...models, ...tools].join(', ')}
                </p>
              </li>
            ))}
          </ul>
        </Notice>
      )}
    </>
  );
}
