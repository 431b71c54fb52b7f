import { sealedColumn } from '@agentdrift/platform';

export const SEALED = {
  configs: sealedColumn({ table: 'agent_configs', purpose: 'config', key: ['agent_id', 'revision'] }),
};
