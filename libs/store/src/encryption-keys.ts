import type { Database } from './database.js';
import { type Keyring, MissingKeyError } from './keyring.js';

/** Refuses a keyring that could not open what is stored, before anything is written with it; then records its active key. */
export async function registerKeyring(database: Database, keyring: Keyring): Promise<void> {
  await database.transaction(async (tx) => {
    await tx.query('LOCK encryption_keys IN EXCLUSIVE MODE');
    const used = await tx.query<{ id: string }[]>('SELECT id FROM encryption_keys');
    const missing = used.find(({ id }) => !keyring.has(id));
    if (missing) throw new MissingKeyError(missing.id);
    await tx.query('INSERT INTO encryption_keys (id) VALUES ($1) ON CONFLICT DO NOTHING', [keyring.activeId]);
  });
}

/** Whether any process of this installation has sealed with the key. */
export async function isRegisteredKey(database: Database, keyId: string): Promise<boolean> {
  return (await database.query<unknown[]>('SELECT FROM encryption_keys WHERE id = $1', [keyId])).length > 0;
}
