import type { Gate, GateQuery, GateResult } from '@agentdrift/contracts';
import { CliError } from '../cli-error.js';
import { agentPath, ApiClient, type ConnectionOptions } from './api-client.js';

export type ServerGateOptions = ConnectionOptions & Partial<GateQuery>;

export async function gateOnServer(
  agent: string,
  options: ServerGateOptions,
): Promise<{ gate: Gate; markdown: string }> {
  const { field, a, b, since, environment } = options;
  if (field === undefined || a === undefined || b === undefined) {
    throw new CliError('Give an agent with --field, --a and --b, or two trace files.');
  }
  const query = { field, a, b, since, environment };
  const { markdown, ...gate } = await new ApiClient(options).get<GateResult>(`${agentPath(agent)}/gate`, query);
  return { gate, markdown };
}
