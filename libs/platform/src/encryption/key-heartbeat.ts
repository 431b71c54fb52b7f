import { SECOND_MS } from '@agentdrift/contracts';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Loops } from '../background/loops.js';
import { Database } from '../database/database.js';
import { noteKeyInUse } from './encryption-keys.js';
import { Keyring } from './keyring.js';

export const KEY_HEARTBEAT_MS = 20 * SECOND_MS;

/** Keeps the key that this process seals with from being retired. */
@Injectable()
export class KeyHeartbeat implements OnApplicationBootstrap {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly loops: Loops,
  ) {}

  onApplicationBootstrap(): void {
    this.loops.start('noting the encryption key in use', KEY_HEARTBEAT_MS, async () => {
      await noteKeyInUse(this.database, this.keyring.activeId);
      return false;
    });
  }
}
