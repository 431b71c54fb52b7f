import { CliError } from '../cli-error.js';
import { download } from '../render/output.js';
import { ApiClient, type ConnectionOptions, withQuery } from './api-client.js';

export type ExportOptions = ConnectionOptions &
  Partial<Record<'environment' | 'conversation' | 'user' | 'from' | 'to', string>>;

export async function exportRuns(agent: string | undefined, options: ExportOptions): Promise<void> {
  const { environment, conversation, user, from, to } = options;
  const query = { agent, environment, conversation_id: conversation, user_id: user, from, to };
  const { body } = await new ApiClient(options).fetch('GET', withQuery('/export', query));
  await download(body!).catch((error: Error) => {
    throw new CliError(`The export broke off (${error.message}), so what was written is incomplete.`);
  });
}
