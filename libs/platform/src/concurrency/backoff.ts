export interface Backoff {
  firstMs: number;
  longestMs: number;
  /** Shortens each pause by up to a quarter, so that calls which failed together are not repeated together. */
  jitter?: boolean;
}

/** For Postgres, Kafka and Redis. */
const OWN_SERVERS: Backoff = { firstMs: 100, longestMs: 5000 };

/** The pause before the next try. It doubles with each pause that came before it. */
export function backoffMs(earlierPauses: number, { firstMs, longestMs, jitter }: Backoff = OWN_SERVERS): number {
  return Math.min(longestMs, firstMs * 2 ** earlierPauses) * (jitter ? 0.75 + Math.random() / 4 : 1);
}
