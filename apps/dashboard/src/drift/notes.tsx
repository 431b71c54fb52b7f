import type { EpisodeView, Report } from '@agentdrift/contracts';
import { signalNamed } from '@agentdrift/engine';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { href } from '../navigation.js';
import { Notice } from '../ui/states.js';
import { Time } from '../ui/text.js';

/** What a person on call should know before acting on a report. */
export function Notes({ report, episode }: { report: Report; episode: EpisodeView | null }): ReactNode {
  const { silent_since, pin, dimensions } = useAgent().report;
  const warnings = pin && !episode ? dimensions.filter(({ status }) => status === 'warn') : [];
  return (
    <>
      {silent_since && episode && (
        <Notice tone="warn">
          The agent has sent nothing since <Time at={silent_since} />.
        </Notice>
      )}
      {report.missing.length > 0 && (
        <Notice tone="warn">
          No longer recorded: {report.missing.map((signal) => signalNamed(signal)?.label ?? signal).join(', ')}. Check
          the instrumentation.
        </Notice>
      )}
      {warnings.map(({ signal, label, reason }) => (
        <Notice key={signal} tone="warn">
          <strong>{label}</strong>, in the last hour against the pinned baseline: {reason}.
        </Notice>
      ))}
      {episode?.intended && (
        <Notice tone="accent">
          This coincides with an announced release, and errors, quality and guardrails are no worse.
        </Notice>
      )}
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
