import {
  CATEGORIES,
  type Category,
  type Comparison,
  type Finding,
  SEVERITIES,
  type Severity,
} from '@agentdrift/contracts';

const POINTS: Record<Severity, number> = { low: 30, medium: 60, high: 100 };
const WEIGHTS: [weight: number, categories: Category[]][] = [
  [0.3, ['trajectory', 'tool', 'model']],
  [0.25, ['quality', 'error']],
  [0.2, ['latency']],
  [0.15, ['cost']],
  [0.1, ['guardrail']],
];

/** From the size of a change, as a multiple of the least change that matters. */
export const severityOf = (multiple: number): Severity => (multiple >= 4 ? 'high' : multiple >= 2 ? 'medium' : 'low');

const rank = ({ severity }: Finding): number => SEVERITIES.indexOf(severity);
const improves = ({ direction }: Finding): number => Number(direction === 'better');

/** By severity, with improvements after their equals. Ties keep their order. */
export const worstFirst = (findings: readonly Finding[]): Finding[] =>
  findings.toSorted((a, b) => rank(b) - rank(a) || improves(a) - improves(b));

export function scoreFindings(findings: readonly Finding[]): Pick<Comparison, 'score' | 'categories'> {
  const sorted = worstFirst(findings);
  const categories = CATEGORIES.map((category) => {
    const severity = sorted.find((finding) => finding.category === category)?.severity ?? null;
    return { category, score: severity ? POINTS[severity] : 0, severity };
  });
  let score = 0;
  for (const [weight, group] of WEIGHTS) {
    score += weight * Math.max(...categories.map((row) => (group.includes(row.category) ? row.score : 0)));
  }
  return { score: Math.round(score), categories };
}
