import { migrate } from '@agentdrift/platform';
import { DataFolder } from '@agentdrift/platform/local';
import { CliError } from '../cli-error.js';
import { openLocalDatabase } from './local-database.js';
import { asVariables, type ServerOptions } from './server-options.js';

export async function runMigrations(options: ServerOptions): Promise<void> {
  const variables = asVariables(options);
  if (variables.KAFKA_BROKERS && !variables.DATABASE_URL) throw new CliError('DATABASE_URL is required in a cluster.');
  const database = await openLocalDatabase(new DataFolder(options.dataDir), variables.DATABASE_URL);
  const { migrations, topics } = await migrate({ ...variables, DATABASE_URL: database.url }).finally(() =>
    database.release(),
  );
  console.log(migrations.length > 0 ? `Applied ${migrations.join(', ')}.` : 'The database is up to date.');
  if (topics > 0) console.log(`All ${topics} topics exist.`);
}
