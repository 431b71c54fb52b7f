import { sealedColumn } from '@agentdrift/platform';
import { REPLAY_PURPOSE } from '../storage/sealed-json.js';

export const SEALED = {
  replaySettings: sealedColumn({ table: 'replay_settings', purpose: REPLAY_PURPOSE, key: ['agent_id'] }),
  // Sessions come before results, because a new replay copies them without decrypting them.
  replaySessions: sealedColumn({ table: 'replay_sessions', purpose: REPLAY_PURPOSE }),
  replayResults: sealedColumn({ table: 'replay_results', purpose: REPLAY_PURPOSE }),
};
