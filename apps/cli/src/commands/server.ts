import type { Command } from 'commander';
import type { ServerOptions } from '../server/server-options.js';

const withAddress = (command: Command): Command =>
  command
    .option('--host <host>', 'address to listen on (AGENTDRIFT_HOST; default 127.0.0.1)')
    .option('--port <port>', 'port to listen on (AGENTDRIFT_PORT; default 8000)');

const withDatabase = (command: Command): Command =>
  command.option('--database-url <url>', 'Postgres to use (DATABASE_URL)');

const withStorage = (command: Command): Command =>
  withDatabase(command).option('--data-dir <folder>', 'where local mode keeps its data (AGENTDRIFT_DATA_DIR)');

export function declareServerCommands(program: Command): void {
  withStorage(withAddress(program.command('serve')))
    .description('run everything in one process, with a private Postgres')
    .action(async (options: ServerOptions) => {
      const { serve } = await import('../server/serve.js');
      console.log((await serve(options)).welcome);
    });

  withStorage(withAddress(program.command('demo')))
    .description('serve, and show a simulated agent drifting')
    .action(async (options: ServerOptions) => (await import('../server/demo.js')).runDemo(options));

  withDatabase(withAddress(program.command('service <name>')))
    .description('run one service of a cluster, on Kafka, Postgres and Redis')
    .action(async (name: string, options: ServerOptions) =>
      (await import('../server/run-service.js')).runService(name, options),
    );

  withStorage(program.command('doctor'))
    .description("check a server's settings and connections, and say what to fix")
    .option('--json', 'print the checks as JSON')
    .action(async (options: ServerOptions) => (await import('../server/doctor.js')).runDoctor(options));

  withStorage(program.command('migrate'))
    .description("bring the database up to date, and create a cluster's topics")
    .action(async (options: ServerOptions) => (await import('../server/migrate.js')).runMigrations(options));
}
