import { SERVICE_NAMES, type ServiceName } from '@agentdrift/contracts';
import { Config, log, type RunningPlatform, startPlatform } from '@agentdrift/platform';
import { CliError } from '../cli-error.js';
import { asVariables, type ServerOptions } from './server-options.js';
import { LOAD_SERVICE } from './services.js';
import { stopOnSignal } from './stop-on-signal.js';

export async function runService(name: string, options: ServerOptions): Promise<void> {
  if (!Object.hasOwn(LOAD_SERVICE, name))
    throw new CliError(`There is no service "${name}". The services: ${SERVICE_NAMES.join(', ')}.`);
  const config = Config.cluster(asVariables(options));
  const services = [await LOAD_SERVICE[name as ServiceName]()];
  if (name === 'api-gateway') services.push((await import('@agentdrift/api-gateway')).ingestForwarding);
  process.on('uncaughtException', (error) => {
    log.fatal({ err: error }, 'stopping after an unexpected error');
    process.exit(1);
  });
  let platform: RunningPlatform | undefined = undefined;
  // Before the start, which may wait for long: as a container's first process, Node ignores a signal that it does not handle.
  stopOnSignal(async () => platform?.stop());
  platform = await startPlatform(config, name, services);
  log.info({ url: platform.url }, 'ready');
}
