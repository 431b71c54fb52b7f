import { sealedColumn } from '@agentdrift/platform';

export const SEALED = {
  integrations: sealedColumn({ table: 'integrations', purpose: 'integration' }),
};
