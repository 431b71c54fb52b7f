import './report.css';
import type { Comparison } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { asWords } from '../format.js';
import { Meter, SEVERITY_TONES, type Tone } from '../ui/badges.js';

interface VerdictProps {
  tone: Tone;
  sentence: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

/** The answer in one sentence, at the top of a view. */
export function Verdict({ tone, sentence, actions, children }: VerdictProps): ReactNode {
  return (
    <section className={`card verdict stack ${tone}`} aria-label="Verdict">
      <div className="verdict-head">
        <p className="sentence">{sentence}</p>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

export function Categories({ categories }: Pick<Comparison, 'categories'>): ReactNode {
  return (
    <ul className="categories" aria-label="Severity by category">
      {categories.map(({ category, score, severity }) => (
        <li key={category} title={`Score ${score}`}>
          <span className="row">
            <span>{asWords(category)}</span>
            <span className={severity ? `toned ${SEVERITY_TONES[severity]}` : 'muted'}>
              {asWords(severity ?? 'none')}
            </span>
          </span>
          <Meter share={score / 100} tone={SEVERITY_TONES[severity ?? 'low']} />
        </li>
      ))}
    </ul>
  );
}
