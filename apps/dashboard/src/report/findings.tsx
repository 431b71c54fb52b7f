import type { Finding } from '@agentdrift/contracts';
import { ChevronDown } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { useAgent } from '../agent/agent.js';
import { asWords, counted, shown } from '../format.js';
import type { Parameters } from '../navigation.js';
import { Badge, SEVERITY_TONES } from '../ui/badges.js';
import { Card, Facts } from '../ui/layout.js';
import { More } from '../ui/table.js';

const FIRST_FINDINGS = 8;
const SMALLEST_P = 1e-9;
const RULES: Record<Finding['rule'], string> = {
  watch: 'The sequential watch',
  comparison: 'One comparison',
  threshold: "The pin's threshold",
};

const pValue = (p: number): string => (p < SMALLEST_P ? `< ${SMALLEST_P}` : p < 0.001 ? p.toExponential(1) : shown(p));

interface FindingsProps {
  findings: readonly Finding[];
  /** The filter that lists the changed runs. */
  runs: Parameters;
}

function Evidence({ finding, runs }: { finding: Finding; runs: Parameters }): ReactNode {
  const { evidence, rule, direction, category, subject } = finding;
  // Runs that stopped calling a tool cannot be found by it.
  const tool = category === 'tool' && finding.current ? subject : null;
  return (
    <div className="stack tight">
      <Facts
        compact
        facts={[
          ['Direction', asWords(direction)],
          ['Raised by', RULES[rule]],
          ['Test', asWords(evidence.test)],
          ['Statistic', evidence.statistic !== null && shown(evidence.statistic)],
          ['p-value', evidence.p_value !== null && pValue(evidence.p_value)],
          ['Runs', `${shown(evidence.baseline_runs)} before, ${shown(evidence.current_runs)} after`],
        ]}
      />
      <div>
        <Link href={useAgent().href(['runs'], { ...runs, tool })}>See the runs{tool && ` that call ${tool}`}</Link>
      </div>
    </div>
  );
}

export function Findings({ findings, runs }: FindingsProps): ReactNode {
  const [whole, setWhole] = useState(false);
  const hidden = whole ? 0 : Math.max(0, findings.length - FIRST_FINDINGS);
  return (
    <Card title="Findings" note="Worst first. Open one for its evidence." flush>
      {findings.slice(0, findings.length - hidden).map((finding) => (
        <details className="finding" key={`${finding.rule} ${finding.signal} ${finding.subject}`}>
          <summary>
            <Badge tone={finding.direction === 'better' ? 'good' : SEVERITY_TONES[finding.severity]}>
              {asWords(finding.severity)}
            </Badge>
            <span>{finding.summary}</span>
            <span className="muted small">
              <span className="desktop">{asWords(finding.category)}</span>
            </span>
            <ChevronDown />
          </summary>
          <Evidence finding={finding} runs={runs} />
        </details>
      ))}
      {hidden > 0 && <More onClick={() => setWhole(true)}>Show {counted(hidden, 'more finding')}</More>}
    </Card>
  );
}
