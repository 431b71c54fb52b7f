import { setTimeout as sleep } from 'node:timers/promises';
import type { ErasureList, ErasureView, NewErasure } from '@agentdrift/contracts';
import { renderTable } from '../render/table.js';
import { ApiClient, type ConnectionOptions } from './api-client.js';
import { splitPair } from './pair.js';
import { print } from './print.js';

export type EraseOptions = ConnectionOptions & { wait: boolean };

const POLL_MS = 500;

function subjectOf(kind: NewErasure['kind'], named: string): NewErasure {
  if (kind === 'run') return { kind, run_id: named };
  if (kind === 'conversation') return { kind, conversation_id: named };
  if (kind === 'user') return { kind, user_id: named };
  if (kind === 'agent') return { kind, agent: named };
  if (kind === 'project') return { kind, project: named };
  const [key, value] = splitPair(named, 'KEY=VALUE');
  return { kind, key, value };
}

export async function erase(kind: NewErasure['kind'], named: string, options: EraseOptions): Promise<void> {
  const client = new ApiClient(options);
  let erasure = await client.request<ErasureView>('POST', '/erasures', subjectOf(kind, named));
  while (options.wait && erasure.status === 'running') {
    await sleep(POLL_MS);
    erasure = await client.get(`/erasures/${erasure.id}`);
  }
  print(erasure, options, ({ id, status, runs }) =>
    status === 'done'
      ? `Erased ${runs.toLocaleString('en-US')} ${runs === 1 ? 'run' : 'runs'}.`
      : `Erasure ${id} has begun.`,
  );
}

export async function listErasures(options: ConnectionOptions): Promise<void> {
  print(await new ApiClient(options).get<ErasureList>('/erasures'), options, ({ erasures }) =>
    erasures.length === 0
      ? 'Nothing has been erased.'
      : renderTable(
          ['Asked (UTC)', 'By', 'Status', 'Runs', 'Subject'].map((title) => ({ title })),
          erasures.map(({ requested_at, requested_by, status, runs, kind, subject }) => [
            requested_at.slice(0, 19).replace('T', ' '),
            requested_by,
            status,
            String(runs),
            `${kind} ${subject}`,
          ]),
        ),
  );
}
