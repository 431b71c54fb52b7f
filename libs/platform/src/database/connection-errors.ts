import pg from 'pg';

/**
 * Gives every pg client a listener for errors. If Postgres ends a connection just as it opens, the error comes before
 * TypeORM or BullMQ has added a listener, and Node ends the process. The connection's next query fails in any case.
 * The prototype is patched so that it covers the clients that both libraries create.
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
