/**
 * SQL for a worker's hold on a row, kept as the time at which it runs out. It uses the database's clock, so replicas need
 * not agree on the time. When a worker dies, its lease runs out and another can take the row.
 */
export class LeaseColumn {
  constructor(
    private readonly column: string,
    private readonly seconds: number,
  ) {}

  /** An assignment that takes the lease, or renews it. */
  get take(): string {
    return `${this.column} = now() + interval '${this.seconds} seconds'`;
  }

  /** A condition, on the table of that alias if one is given. */
  isHeld(alias?: string): string {
    return `${alias ? `${alias}.` : ''}${this.column} > now()`;
  }

  /** A condition: it was never taken, was released, or has run out. */
  get isFree(): string {
    return `(${this.isHeld()}) IS NOT TRUE`;
  }
}
