import type { Comparison, Distribution, SignalRow } from '@agentdrift/contracts';
import type { ReactNode } from 'react';
import { shown } from '../format.js';

const FEW_BINS = 4;

function Histogram({
  bins,
  row: { label, unit },
  sides,
}: Pick<Distribution, 'bins'> & { row: SignalRow; sides: Sides }): ReactNode {
  const tallest = Math.max(...bins.flatMap(({ baseline, current }) => [baseline, current]));
  const [least, most] = [shown(bins[0]!.from, unit), shown(bins.at(-1)!.from, unit)];
  return (
    <figure>
      <figcaption className="small">{label}</figcaption>
      <div className="histogram" role="img" aria-label={`Shares of runs, from ${least} to ${most}`}>
        {bins.map(({ from, to, baseline, current }) => (
          <span
            key={from}
            title={`${shown(from, unit)} to under ${shown(to, unit)}\n${sides[0]}: ${shown(baseline, 'share')}\n${sides[1]}: ${shown(current, 'share')}`}
          >
            <i style={{ height: `${(100 * baseline) / tallest}%` }} />
            <i style={{ height: `${(100 * current) / tallest}%` }} />
          </span>
        ))}
      </div>
      <div className={bins.length > FEW_BINS ? 'edges' : 'edges each'}>
        {(bins.length > FEW_BINS ? [least, most] : bins.map(({ from }) => shown(from, unit))).map((edge, at) => (
          <span key={at}>{edge}</span>
        ))}
      </div>
    </figure>
  );
}

/** What the baseline and the current runs are called. */
export type Sides = [string, string];

export function Distributions({
  distributions,
  signals,
  sides,
}: Pick<Comparison, 'distributions' | 'signals'> & { sides: Sides }): ReactNode {
  return (
    <div className="histograms">
      {distributions.map(({ signal, bins }) => (
        <Histogram key={signal} bins={bins} sides={sides} row={signals.find((row) => row.signal === signal)!} />
      ))}
    </div>
  );
}
