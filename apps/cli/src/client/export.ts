import { CliError } from '../cli-error.js';
import { download } from '../render/output.js';
import { ApiClient, type ConnectionOptions, withQuery } from './api-client.js';

export type ExportOptions = ConnectionOptions & { environment?: string; from?: string; to?: string };

export async function exportRuns(agent: string | undefined, options: ExportOptions): Promise<void> {
  const { environment, from, to } = options;
  const { body } = await new ApiClient(options).fetch('GET', withQuery('/export', { agent, environment, from, to }));
  await download(body!).catch((error: Error) => {
    throw new CliError(`The export broke off (${error.message}), so what was written is incomplete.`);
  });
}
