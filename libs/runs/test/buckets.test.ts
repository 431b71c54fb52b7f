import { DAY_MS, HOUR_MS } from '@agentdrift/contracts';
import fc from 'fast-check';
import { coveringSpans } from '../src/time-buckets.js';

const NOW = Date.UTC(2026, 8, 16, 9, 42);

it('covers a range with whole buckets that neither overlap nor leave a gap', () => {
  const time = fc.integer({ min: NOW - 10 * DAY_MS, max: NOW });
  fc.assert(
    fc.property(time, fc.integer({ min: 1, max: 5 * DAY_MS }), (from, length) => {
      const spans = coveringSpans({ from, to: from + length }, NOW);
      expect(spans.slice(1).map((span) => span.from)).toEqual(spans.slice(0, -1).map((span) => span.to));
      expect(spans.every((span) => span.from % span.width === 0 && span.to % span.width === 0)).toBe(true);
      const margins = [from - spans[0].from, spans.at(-1).to - from - length];
      expect(margins.every((margin) => margin >= 0 && margin < HOUR_MS)).toBe(true);
      expect(spans.length).toBeLessThanOrEqual(5);
    }),
    { seed: 1 },
  );
});
