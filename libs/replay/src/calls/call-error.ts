/** What a failure costs: its own session, or the whole replay, which then fails or is stopped. */
export type Reach = 'session' | 'failed' | 'stopped';

interface Particulars {
  reach?: Reach;
  status?: number;
  /** The provider's own words, which may quote the prompt. */
  detail?: string;
  /** The provider may have done the work, and may bill for it. */
  mayCost?: boolean;
}

/** A call that gave no answer. Its message is stored in the clear, so it holds no text and no secret. */
export class CallError extends Error {
  readonly reach: Reach;
  readonly status: number | undefined;
  readonly detail: string | null;
  readonly mayCost: boolean;

  constructor(message: string, { reach = 'session', status, detail, mayCost = false }: Particulars = {}) {
    super(message);
    this.reach = reach;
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
