import type { Command } from 'commander';

/** Adds the options of every command that talks to a server; `ApiClient` takes them. */
export const withConnection = (command: Command): Command =>
  command
    .option('--endpoint <url>', 'the server (AGENTDRIFT_ENDPOINT; default http://localhost:8000)')
    .option('--api-key <key>', "(AGENTDRIFT_API_KEY; for a server on this machine, the data folder's admin key)")
    .option('--project <name>', "the project that an administrator's key works on (AGENTDRIFT_PROJECT)")
    .option('--data-dir <folder>', "where to find a local server's admin key (AGENTDRIFT_DATA_DIR)");

/** Adds a command that talks to a server and takes `--json`. One named `list` is its parent's default. */
export const jsonCommand = (parent: Command, usage: string, description: string): Command =>
  withConnection(parent.command(usage, { isDefault: /^list\b/.test(usage) }))
    .description(description)
    .option('--json', 'print JSON');
