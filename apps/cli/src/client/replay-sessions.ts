import type { SessionList } from '@agentdrift/contracts';
import { formatTime } from '@agentdrift/engine';
import { CliError } from '../cli-error.js';
import { printableJson } from '../render/output.js';
import { known } from '../render/replay.js';
import { renderTable } from '../render/table.js';
import { agentPath, ApiClient, type ConnectionOptions } from './api-client.js';
import { print } from './print.js';

const sessionsPath = (agent: string, id?: string): string =>
  `${agentPath(agent)}/sessions${id === undefined ? '' : `/${encodeURIComponent(id)}`}`;

export async function listSessions(agent: string, options: ConnectionOptions): Promise<void> {
  const columns = ['Session', 'Captured', 'Environment', 'Model', 'Latency', 'Run'].map((title) => ({ title }));
  print(await new ApiClient(options).get<SessionList>(sessionsPath(agent)), options, ({ sessions }) => {
    const rows = sessions.map(({ id, captured_at, environment, model, measures, run_id }) => [
      id,
      formatTime(captured_at),
      environment,
      model,
      known(measures.latency_ms, 'ms'),
      run_id,
    ]);
    return rows.length === 0 ? 'No sessions.' : renderTable(columns, rows);
  });
}

export async function showSession(agent: string, id: string, options: ConnectionOptions): Promise<void> {
  console.log(printableJson(await new ApiClient(options).get(sessionsPath(agent, id))));
}

export async function deleteSessions(
  agent: string,
  id: string | undefined,
  options: ConnectionOptions & { all?: boolean },
): Promise<void> {
  // An empty id (from an unset shell variable, say) or one of only dots would turn the URL into one that deletes more.
  if (options.all ? id !== undefined : !id?.replaceAll('.', ''))
    throw new CliError("Give either a session's id or --all.");
  await new ApiClient(options).request('DELETE', sessionsPath(agent, id));
  console.log('Deleted.');
}
