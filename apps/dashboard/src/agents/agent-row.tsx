import { type AgentSummary, type Sparkline, SPARKLINE_HOURS } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { counted, fromNow, NOT_RECORDED, shown } from '../format.js';
import { href } from '../navigation.js';
import { AgentStatus, isCollecting, Meter, STATUS_LOOKS } from '../ui/badges.js';

const HEIGHT = 28;
const WITHOUT_FINDINGS = {
  stable: 'No change beyond noise',
  warn: 'A signal has moved, or is no longer recorded',
  drift: NOT_RECORDED,
  unknown: NOT_RECORDED,
};

function Activity({ runs, drifting }: Sparkline): ReactNode {
  const most = Math.max(1, ...runs);
  const label = `${counted(
    runs.reduce((sum, count) => sum + count),
    'run',
  )} in the last ${SPARKLINE_HOURS} hours`;
  return (
    <svg
      className="sparkline"
      viewBox={`0 0 ${3 * runs.length} ${HEIGHT}`}
      preserveAspectRatio="none"
      role="img"
      aria-label={label}
    >
      <title>{label}</title>
      {runs.map((count, hour) => {
        const height = count === 0 ? 1 : 2 + ((HEIGHT - 2) * count) / most;
        const look = count === 0 ? 'idle' : drifting[hour] ? 'drifting' : undefined;
        return <rect key={hour} className={look} x={3 * hour} y={HEIGHT - height} width={2} height={height} />;
      })}
    </svg>
  );
}

function Headline({ agent }: { agent: AgentSummary }): ReactNode {
  const { findings, collected, silent_since, monitor, status, dropped_runs } = agent;
  const dropped = dropped_runs > 0 ? [`${counted(dropped_runs, 'run')} dropped for a reused id`] : [];
  if (isCollecting(agent) && dropped.length === 0) {
    return (
      <div className="stack tight">
        <span className="muted">
          {shown(collected.runs)} of {counted(collected.needed, 'run')}
        </span>
        <Meter share={collected.runs / collected.needed} tone="accent" />
      </div>
    );
  }
  const [worst, ...others] = [...dropped, ...findings.map(({ summary }) => summary)];
  if (worst === undefined) {
    const quiet = silent_since ? `Went silent ${fromNow(silent_since)}` : WITHOUT_FINDINGS[status];
    return <div className="muted clip">{monitor ? quiet : 'Runs are stored, and not judged'}</div>;
  }
  return (
    <div className="headline" title={[worst, ...others].join('\n')}>
      <div className="clip">{worst}</div>
      <div className="clip muted small">{others.join(' · ')}</div>
    </div>
  );
}

export function AgentRow({ agent }: { agent: AgentSummary }): ReactNode {
  const { name, runs, last_run_at, status, score, sparkline } = agent;
  return (
    <Link className="agent-row" href={href(['agents', name])}>
      <div>
        <div className="clip" title={name}>
          <strong>{name}</strong>
        </div>
        <div className="clip muted small">
          {counted(runs, 'run')}
          {last_run_at && ` · ${fromNow(last_run_at)}`}
        </div>
      </div>
      <div>
        <AgentStatus agent={agent} />
      </div>
      <div className="score number">
        <span className="unseen">Score</span>
        {status === 'unknown' ? (
          <span className="muted">{NOT_RECORDED}</span>
        ) : (
          <>
            {score}
            <Meter share={score / 100} tone={STATUS_LOOKS[status].tone} />
          </>
        )}
      </div>
      <Headline agent={agent} />
      {sparkline && <Activity {...sparkline} />}
    </Link>
  );
}
