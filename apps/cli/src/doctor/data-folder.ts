import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { type DataFolder, PrivatePostgres } from '@agentdrift/platform';
import { type Diagnosis, examine, type Note, ok, warning } from './diagnosis.js';

/** Postgres's write-ahead log alone may take 2 GB. */
const ROOMY_BYTES = 3e9;

export function examineDataFolder({ path }: DataFolder): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => {
    let existing = path;
    while (!existsSync(existing)) existing = dirname(existing);
    accessSync(existing, constants.W_OK);
    const { bavail, bsize } = statfsSync(existing);
    const detail = `${path} has ${((bavail * bsize) / 1e9).toFixed(1)} GB free`;
    return [bavail * bsize >= ROOMY_BYTES ? ok(detail) : warning(detail, 'Free some space, or shorten retention.')];
  };
  return examine('Data folder', check, () => 'Choose a folder that you can write to with --data-dir.');
}

export function examinePostgresPrograms({ postgresPath }: DataFolder): Promise<Diagnosis[]> {
  const check = async (): Promise<Note[]> => [
    ok(`not running; "agentdrift serve" will start ${new PrivatePostgres(postgresPath).describePrograms()}`),
  ];
  return examine('Postgres', check, () => "Install Postgres with your system's package manager.");
}
