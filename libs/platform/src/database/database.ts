import type { ClientBase } from 'pg';
import { DataSource, type EntityManager, getMetadataArgsStorage } from 'typeorm';
import { hearEveryConnectionError } from './connection-errors.js';
import { MIGRATIONS } from './migrations.js';

/** The statements of one transaction. Repositories that can join one take it as their first argument. */
export type Transaction = EntityManager;

const CONNECT_TIMEOUT_MS = 5000;
/** Postgres ends the session of a frozen or cut-off process after this long, and so frees its locks for the others. */
const SILENCE_LIMIT_MS = 60_000;

hearEveryConnectionError();

export class Database extends DataSource {
  constructor(url: string) {
    super({
      type: 'postgres',
      url,
      // Those of the features that this process has loaded.
      entities: getMetadataArgsStorage().tables.map(({ target }) => target),
      migrations: MIGRATIONS,
      migrationsTransactionMode: 'each',
      installExtensions: false,
      parseInt8: true,
      poolSize: 12,
      connectTimeoutMS: CONNECT_TIMEOUT_MS,
      applicationName: 'agentdrift',
      extra: {
        keepAlive: true,
        keepAliveInitialDelayMillis: 10_000,
        onConnect: (client: ClientBase) =>
          client.query(`SET idle_in_transaction_session_timeout = ${SILENCE_LIMIT_MS}`),
      },
    });
  }

  /** Applies the migrations that are missing, and gives their names. Any number of processes may call it at once. */
  async migrate(): Promise<string[]> {
    const applied = await this.withLock('migrations', 'wait', () => this.runMigrations());
    return applied!.map(({ name }) => name);
  }

  /** Runs `work` in one process at a time, outside any transaction. With `skip`, gives undefined if another has the lock. */
  async withLock<T>(name: string, whenTaken: 'wait' | 'skip', work: () => Promise<T>): Promise<T | undefined> {
    const session = this.createQueryRunner();
    const call = async (lockFunction: string): Promise<boolean> => {
      const sql = `SELECT ${lockFunction}(hashtextextended($1, 0)) AS result`;
      const [{ result }] = (await session.query(sql, [`agentdrift ${name}`])) as [{ result: unknown }];
      return result !== false;
    };
    try {
      if (!(await call(whenTaken === 'wait' ? 'pg_advisory_lock' : 'pg_try_advisory_lock'))) return undefined;
      const signsOfLife = setInterval(() => void session.query('SELECT').catch(() => {}), SILENCE_LIMIT_MS / 4);
      try {
        await session.query(`SET idle_session_timeout = ${SILENCE_LIMIT_MS}`);
        return await work();
      } finally {
        clearInterval(signsOfLife);
        await call('pg_advisory_unlock');
        await session.query('RESET idle_session_timeout');
      }
    } finally {
      await session.release();
    }
  }
}
