import './charts.css';
import type { ReactNode } from 'react';

/** Each key is the class of a swatch. */
export function Legend({ items }: { items: Record<string, string | false> }): ReactNode {
  return (
    <ul className="legend">
      {Object.entries(items).map(
        ([swatch, label]) =>
          label && (
            <li key={swatch}>
              <i className={swatch} />
              {label}
            </li>
          ),
      )}
    </ul>
  );
}
