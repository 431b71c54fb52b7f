import { Database, Keyring, MIN_MAJOR } from '@agentdrift/platform';
import { type Diagnosis, examine, failed, type Note, ok, warning } from './diagnosis.js';

const CLOCK_ALLOWANCE_MS = 5000;

interface ServerFacts {
  major: number;
  durable: boolean;
  standby: boolean;
  connections: number;
  max_connections: number;
  now: Date;
  migrated: boolean;
}

const FACTS = `SELECT current_setting('server_version_num')::integer / 10000 AS major,
  current_setting('fsync') = 'on' AND current_setting('synchronous_commit') <> 'off' AS durable,
  pg_is_in_recovery() AS standby, (SELECT sum(numbackends) FROM pg_stat_database) AS connections,
  current_setting('max_connections')::integer AS max_connections, now(), to_regclass('encryption_keys') IS NOT NULL AS migrated`;

function* serverNotes({ major, durable, standby, connections, max_connections, now }: ServerFacts): Generator<Note> {
  yield major >= MIN_MAJOR
    ? ok(`version ${major}, with ${connections} of ${max_connections} connections in use`)
    : failed(`version ${major} is too old`, `Upgrade to ${MIN_MAJOR} or later.`);
  if (standby) yield failed('this server is a read-only standby', 'Point DATABASE_URL at the primary.');
  if (!durable) yield failed('a crash can lose acknowledged runs', 'Turn on fsync and synchronous_commit.');
  if (connections > 0.8 * max_connections)
    yield warning('few connections are left', 'Raise max_connections: each process takes up to 12.');
  const skewMs = Math.abs(now.getTime() - Date.now());
  if (skewMs > CLOCK_ALLOWANCE_MS)
    yield warning(`its clock is ${Math.round(skewMs / 1000)} s from this machine's`, 'Run NTP on both.');
}

async function dataNotes(database: Database, { migrated }: ServerFacts, keys: string[]): Promise<Note[]> {
  if (!migrated || (await database.showMigrations()))
    return [warning('migrations are pending', 'Run "agentdrift migrate", or start a service.')];
  const keyring = new Keyring(keys);
  const used = await database.query<{ id: string }[]>('SELECT id FROM encryption_keys');
  const missing = used.filter(({ id }) => !keyring.has(id)).map(({ id }) => id);
  if (missing.length === 0) return [ok('the schema is up to date, and the encryption keys open the data')];
  const fix = 'Add the key that this installation was started with to AGENTDRIFT_ENCRYPTION_KEYS.';
  return [failed(`data is encrypted with a key that is missing: ${missing.join(', ')}`, fix)];
}

function fixFor(reason: string): string {
  if (/password|role|pg_hba/.test(reason)) return 'Check the user, the password and sslmode in DATABASE_URL.';
  if (/certificate/.test(reason)) return "Name the server's authority in DATABASE_TLS_CA_FILE.";
  if (/does not exist/.test(reason)) return 'Create the database, or correct its name in DATABASE_URL.';
  return 'Check that Postgres runs, and the host and port in DATABASE_URL.';
}

export function examinePostgres(url: string, keys: string[]): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => {
    const database = await new Database(url).initialize();
    try {
      const [facts] = await database.query<[ServerFacts]>(FACTS);
      return [...serverNotes(facts), ...(await dataNotes(database, facts, keys))];
    } finally {
      await database.destroy();
    }
  };
  return examine('Postgres', check, fixFor);
}
