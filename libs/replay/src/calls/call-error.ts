/** Whether a failure affects only its own session, or ends the whole replay as `failed` or `stopped`. */
export type Impact = 'session' | 'failed' | 'stopped';

interface CallErrorOptions {
  impact?: Impact;
  status?: number;
  /** The provider's own words, which may quote the prompt. */
  detail?: string;
  /** The provider may have done the work, and may bill for it. */
  mayCost?: boolean;
}

/** A call that gave no answer. Its message is stored in the clear, so it holds no text and no secret. */
export class CallError extends Error {
  readonly impact: Impact;
  readonly status: number | undefined;
  readonly detail: string | null;
  readonly mayCost: boolean;

  constructor(message: string, { impact = 'session', status, detail, mayCost = false }: CallErrorOptions = {}) {
    super(message);
    this.impact = impact;
    this.status = status;
    this.detail = detail ?? null;
    this.mayCost = mayCost;
  }
}

/** The replay was paused or cancelled, or its worker is stopping. The session stays to be done. */
export class Interrupted extends Error {
  constructor(readonly mayCost: boolean = false) {
    super('The replay was interrupted');
  }
}
