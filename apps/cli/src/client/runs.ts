import type { RunList } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { known } from '../render/replay.js';
import { renderTable } from '../render/table.js';
import { agentPath, ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

export type RunsOptions = ConnectionOptions &
  Partial<Record<'conversation' | 'user' | 'metadata' | 'status' | 'environment' | 'from' | 'to' | 'limit', string>>;

function renderRuns({ runs, next_cursor }: RunList): string {
  if (runs.length === 0) return 'No runs match.';
  const table = renderTable(
    ['Started', 'Status', 'Latency', 'Conversation', 'User', 'Run'].map((title) => ({ title })),
    runs.map(({ started_at, status, fingerprint, conversation_id, user_id, run_id }) => [
      formatTime(started_at),
      status ?? '',
      known(fingerprint.latency_ms, 'ms'),
      conversation_id ?? '',
      user_id ?? '',
      run_id,
    ]),
  );
  return next_cursor ? `${table}\n\nThese are the newest ${runs.length}. --limit shows more.` : table;
}

export async function listRuns(agent: string, options: RunsOptions): Promise<void> {
  const { conversation, user, metadata, status, environment, from, to, limit } = options;
  const query = { conversation_id: conversation, user_id: user, metadata, status, environment, from, to, limit };
  print(await new ApiClient(options).get<RunList>(`${agentPath(agent)}/runs`, query), options, renderRuns);
}
