import type { EncryptionKeyList, ResealProgress } from '@agentdrift/contracts';
import { renderTable } from '../render/table.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

const renderKeys = ({ keys }: EncryptionKeyList): string =>
  renderTable(
    ['Key', 'First used', 'State'].map((title) => ({ title })),
    keys.map(({ id, created_at, needed_until }) => [
      id,
      created_at.slice(0, 10),
      needed_until ? `needed until you re-encrypt after ${needed_until.slice(0, 19)}Z` : 'active',
    ]),
  );

export async function listKeys(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<EncryptionKeyList>('/encryption-keys'), options, renderKeys);
}

export async function reEncrypt(options: ConnectionOptions): Promise<void> {
  const client = new ApiClient(options);
  const proceed = (): Promise<ResealProgress> => client.request('POST', '/encryption-keys/re-encrypt', {});
  let progress = await proceed();
  for (; !progress.done; progress = await proceed()) console.error(`${progress.resealed} values so far`);
  print(progress, options, ({ resealed, unreadable, keys }) =>
    [
      `Re-encrypted ${resealed} values.`,
      ...(unreadable > 0 ? [`${unreadable} values are damaged and were left as they are, so no key was retired.`] : []),
      renderKeys({ keys }),
      keys.length === 1 ? 'Only backups need an older key.' : 'Keep all of these keys.',
    ].join('\n'),
  );
  if (progress.unreadable > 0) process.exitCode = 1;
}

export async function rotate(options: ConnectionOptions): Promise<void> {
  await new ApiClient(options).request('POST', '/encryption-keys', {});
  await reEncrypt(options);
}
