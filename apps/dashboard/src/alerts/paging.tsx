import type { Paging, PagingReason } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { href } from '../navigation.js';
import type { Tone } from '../ui/badges.js';
import { Notice } from '../ui/states.js';
import { EndSilenceOfAgent } from './silences.js';

const TONES: Record<Paging['answer'], Tone> = { yes: 'good', partly: 'warn', no: 'warn' };

/** Where a reason can be put right. */
function Remedy({ code }: Pick<PagingReason, 'code'>): ReactNode {
  const agent = useAgent();
  switch (code) {
    case 'silenced':
      return <EndSilenceOfAgent />;
    case 'monitoring_off':
    case 'sampled':
      return <Link href={agent.href(['settings'])}>See its settings</Link>;
    case 'no_integration':
    case 'integration_disabled':
    case 'integration_failing':
      return <Link href={href(['settings', 'integrations'])}>See the integrations</Link>;
    case 'no_route':
      return <Link href={href(['settings', 'routes'])}>See the routes</Link>;
    default:
      return null;
  }
}

export function PagingNotice(): ReactNode {
  const { answer, summary, reasons } = useAgent().report.paging;
  return (
    <Notice tone={TONES[answer]}>
      <p>
        <strong>Would I be paged?</strong> {summary}
      </p>
      {reasons.length > 0 && (
        <ul>
          {reasons.map((reason) => (
            <li key={reason.summary}>
              <p>
                {reason.summary} <Remedy code={reason.code} />
              </p>
            </li>
          ))}
        </ul>
      )}
    </Notice>
  );
}
