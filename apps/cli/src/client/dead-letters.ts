import {
  DEAD_LETTERS_PER_RESEND,
  type DeadLetterList,
  type DeadMessage,
  type ResendResult,
} from '@agentdrift/contracts';
import { CliError } from '../cli-error.js';
import { renderTable } from '../render/table.js';
import { printable } from '../render/terminal.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

export type ListOptions = ConnectionOptions & { limit?: string };
export type ResendOptions = ConnectionOptions & { all?: boolean };

const letterPath = (id: string): string => `/dead-letters/${encodeURIComponent(id)}`;

function renderLetters({ dead_letters: letters, total }: DeadLetterList): string {
  if (total === 0) return 'There are no dead letters.';
  const table = renderTable(
    ['Id', 'Time (UTC)', 'Origin', 'Reason'].map((title) => ({ title })),
    letters.map(({ id, created_at, origin, reason }) => [
      id,
      created_at.slice(0, 19).replace('T', ' '),
      origin,
      reason,
    ]),
  );
  return total > letters.length ? `${table}\n\nThese are the newest ${letters.length} of ${total}.` : table;
}

export async function listLetters(options: ListOptions): Promise<void> {
  print(
    await new ApiClient(options).get<DeadLetterList>('/dead-letters', { limit: options.limit }),
    options,
    renderLetters,
  );
}

export async function showLetter(id: string, options: ConnectionOptions): Promise<void> {
  const { value_base64 } = await new ApiClient(options).get<DeadMessage>(letterPath(id));
  const value = Buffer.from(value_base64, 'base64');
  if (process.stdout.isTTY) console.log(printable(value.toString()));
  else process.stdout.write(value);
}

async function allIds(client: ApiClient): Promise<string[]> {
  const ids: string[] = [];
  for (;;) {
    const page = await client.get<DeadLetterList>('/dead-letters', { limit: '1000', offset: String(ids.length) });
    ids.push(...page.dead_letters.map(({ id }) => id));
    if (ids.length >= page.total || page.dead_letters.length === 0) return [...new Set(ids)].reverse();
  }
}

export async function resendLetters(named: string[], options: ResendOptions): Promise<void> {
  if (named.length > 0 === !!options.all) throw new CliError('Name the dead letters to send again, or give --all.');
  const client = new ApiClient(options);
  const ids = options.all ? await allIds(client) : named;
  const total: ResendResult = { resent: 0, failed: [] };
  for (let at = 0; at < ids.length; at += DEAD_LETTERS_PER_RESEND) {
    const request = { ids: ids.slice(at, at + DEAD_LETTERS_PER_RESEND) };
    const { resent, failed } = await client.request<ResendResult>('POST', '/dead-letters/resend', request);
    total.resent += resent;
    total.failed.push(...failed);
  }
  print(total, options, ({ resent, failed }) =>
    [
      ...failed.map(({ id, reason }) => printable(`${id}: ${reason}`)),
      `Sent ${resent} again; ${failed.length} failed.`,
    ].join('\n'),
  );
  if (total.failed.length > 0) process.exitCode = 1;
}

export async function discardLetters(ids: string[], options: ConnectionOptions): Promise<void> {
  const client = new ApiClient(options);
  for (const id of ids) await client.request('DELETE', letterPath(id));
  console.log(`Discarded ${ids.length}.`);
}
