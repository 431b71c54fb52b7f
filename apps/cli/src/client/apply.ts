import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { CliError } from '../cli-error.js';
import { printable } from '../render/terminal.js';
import { fileLabel } from '../trace-files.js';
import { agentPath, ApiClient, ApiError, type ConnectionOptions } from './api-client.js';
import { parseSettingsFile } from './settings-file.js';

/** The same code as a failed gate, so that a pipeline can tell a blocked save from a broken step. */
const BLOCKED_EXIT_CODE = 2;

async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(
      await buffer(path === '-' ? process.stdin : createReadStream(path)),
    );
  } catch (error) {
    throw new CliError(`Cannot read ${fileLabel(path)}: ${(error as Error).message}`);
  }
}

/** Nothing is saved unless the whole file is valid. */
export async function applySettings(path: string, options: ConnectionOptions & { check?: boolean }): Promise<void> {
  const at = (line: number, message: string): string => printable(`${fileLabel(path)}, line ${line}: ${message}`);
  const { agents, problems } = parseSettingsFile(await readText(path));
  if (problems.length > 0) throw new CliError(problems.map(({ line, message }) => at(line, message)));
  if (agents.length === 0) throw new CliError(`${fileLabel(path)} names no agents.`);
  if (options.check) return console.log(`${fileLabel(path)} is valid.`);
  const api = new ApiClient(options);
  for (const { name, settings, line } of agents) {
    try {
      await api.request('PATCH', `${agentPath(name)}/settings`, settings);
      console.log(printable(`Saved ${name}.`));
    } catch (error) {
      if (!(error instanceof ApiError) || ![400, 409].includes(error.problem?.status ?? 0)) throw error;
      console.error(at(line, `${name}: ${error.message}`));
      process.exitCode = error.problem?.reasons && process.exitCode !== 1 ? BLOCKED_EXIT_CODE : 1;
    }
  }
}
