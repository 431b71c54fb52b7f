import type { ServiceName } from '@agentdrift/contracts';
import type { Service } from '@agentdrift/platform';

/** A process loads only the services that it runs. */
export const LOAD_SERVICE: Record<ServiceName, () => Promise<Service>> = {
  ingest: async () => (await import('@agentdrift/ingest')).ingest,
  fingerprinter: async () => (await import('@agentdrift/fingerprinter')).fingerprinter,
  detector: async () => (await import('@agentdrift/detector')).detector,
  alerter: async () => (await import('@agentdrift/alerter')).alerter,
  replay: async () => (await import('@agentdrift/replay-service')).replay,
  'api-gateway': async () => (await import('@agentdrift/api-gateway')).apiGateway,
};
