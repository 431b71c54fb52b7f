import pg from 'pg';

/**
 * A connection that Postgres ends just as it is handed over reports that before TypeORM or BullMQ listens, and an error
 * that nobody hears ends the process. Its next query fails in any case.
 */
export function hearEveryConnectionError(): void {
  const connect = Reflect.get(pg.Client.prototype, 'connect') as (...args: unknown[]) => never;
  pg.Client.prototype.connect = function (this: pg.Client, ...args: unknown[]) {
    return connect.apply(
      this.on('error', () => {}),
      args,
    );
  };
}
