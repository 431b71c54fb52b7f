export const SERVICE_NAMES = ['ingest', 'fingerprinter', 'detector', 'alerter', 'replay', 'api-gateway'] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];
