import { sealedColumn } from '@agentdrift/platform';

export const SEALED = {
  deadLetters: sealedColumn({ table: 'dead_letters', purpose: 'dead letter', project: 'coalesce(project_id, 0)' }),
};
