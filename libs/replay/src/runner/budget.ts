import type { ReplaySettings } from '@agentdrift/contracts';
import { formatValue } from '@agentdrift/engine';
import { CallError, Interrupted } from '../calls/call-error.js';
import type { LeasedReplay } from '../storage/replay-lease.repository.js';
import type {
  Charge,
  ReplaySpendingRepository,
  Reservation,
  SpendingLimit,
} from '../storage/replay-spending.repository.js';

function describe(limit: SpendingLimit, settings: ReplaySettings, { usd, tokens }: Charge): string {
  const [next, most] =
    limit === 'token_limit'
      ? [`take ${tokens} tokens`, String(settings[limit])]
      : [`cost ${formatValue(usd, 'usd')}`, formatValue(settings[limit], 'usd')];
  return `The next call could ${next}, which would pass replay.${limit} (${most})`;
}

/** Lets one replay's calls begin only while the most that they could cost is within its limits. */
export class Budget {
  private readonly unsettled = new Set<Promise<unknown>>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly spending: ReplaySpendingRepository,
    private readonly replay: LeasedReplay,
    private readonly settings: ReplaySettings,
  ) {}

  /** Runs `spend` once the charge is reserved. It has to settle the reservation before it ends. */
  async within<T>(charge: Charge, spend: (reservation: Reservation) => Promise<T>): Promise<T> {
    const begun = this.queue.then(async () => {
      const spent = spend(await this.reserve(charge));
      const settled: Promise<unknown> = spent.catch(() => {}).then(() => this.unsettled.delete(settled));
      this.unsettled.add(settled);
      return { spent };
    });
    this.queue = begun.catch(() => {});
    return (await begun).spent;
  }

  /** Calls in flight usually refund part of their charge, so a limit stops the replay only once they have all ended. */
  private async reserve(charge: Charge): Promise<Reservation> {
    for (;;) {
      const inFlight = [...this.unsettled];
      const outcome = await this.spending.reserve(this.replay, charge, this.settings);
      if (typeof outcome !== 'string') return outcome;
      if (outcome === 'halted') throw new Interrupted();
      if (inFlight.length === 0) throw new CallError(describe(outcome, this.settings, charge), { impact: 'stopped' });
      await Promise.race(inFlight);
    }
  }
}
