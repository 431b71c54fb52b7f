import { sealedColumn } from '@agentdrift/platform';

export const SEALED = {
  blocks: sealedColumn({ table: 'trace_blocks', purpose: 'block' }),
};
