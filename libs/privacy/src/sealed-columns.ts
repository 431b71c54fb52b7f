import { sealedColumn } from '@agentdrift/platform';

export const SEALED = {
  hashKeys: sealedColumn({ table: 'project_privacy', column: 'hash_key', purpose: 'hash key', key: ['project_id'] }),
  tombstones: sealedColumn({ table: 'erasures', column: 'tombstone', purpose: 'tombstone' }),
};
