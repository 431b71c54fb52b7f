import { Database } from '@agentdrift/platform';
import { MIGRATIONS } from '../../platform/src/database/migrations.js';

/** Applies the migrations that come before this one. */
export async function migrateUpTo(url: string, migration: (typeof MIGRATIONS)[number]): Promise<void> {
  const migrations = MIGRATIONS.slice(0, MIGRATIONS.indexOf(migration));
  const database = await new Database(url).setOptions({ migrations }).initialize();
  await database.migrate().finally(() => database.destroy());
}
