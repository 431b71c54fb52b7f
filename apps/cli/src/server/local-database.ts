import { type DataFolder, PrivatePostgres } from '@agentdrift/platform/local';

export interface LocalDatabase {
  url: string;
  release(): Promise<void>;
}

/** The database that was named, or else the data folder's own. */
export async function openLocalDatabase(folder: DataFolder, url: string | undefined): Promise<LocalDatabase> {
  if (url) return { url, release: async () => {} };
  const postgres = new PrivatePostgres(folder.postgresPath);
  await postgres.start();
  return { url: postgres.url, release: () => postgres.dispose() };
}
