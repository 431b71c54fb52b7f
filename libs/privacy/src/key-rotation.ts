import { setTimeout as sleep } from 'node:timers/promises';
import { newSecret } from '@agentdrift/access';
import { type EncryptionKeyView, HOUR_MS, isoTime, type ResealProgress, SECOND_MS } from '@agentdrift/contracts';
import {
  Config,
  Database,
  EncryptionKeyRepository,
  KEY_HEARTBEAT_MS,
  Keyring,
  noteKeyInUse,
  Problem,
} from '@agentdrift/platform';
import { Injectable } from '@nestjs/common';
import { DataOwners } from './data-owner.js';

const WORK_PER_REQUEST_MS = 20 * SECOND_MS;
/** Time for a value that was just encrypted with the previous key to reach its table. */
const WRITE_MS = 2 * SECOND_MS;

/** Moves the installation to a new encryption key while it runs. */
@Injectable()
export class KeyRotation {
  /** How long after a key was last seen in use some process may still write with it. */
  private readonly quietMs: number;
  private readonly topicRetentionMs: number;

  constructor(
    private readonly config: Config,
    private readonly database: Database,
    private readonly keyring: Keyring,
    private readonly keys: EncryptionKeyRepository,
    private readonly owners: DataOwners,
  ) {
    this.quietMs = config.cluster ? 3 * KEY_HEARTBEAT_MS : WRITE_MS / 2;
    this.topicRetentionMs = (config.cluster?.AGENTDRIFT_TOPIC_RETENTION_HOURS ?? 0) * HOUR_MS;
  }

  async list(): Promise<EncryptionKeyView[]> {
    return (await this.keys.list()).map(({ id, created_at, last_used_at }) => ({
      id,
      active: id === this.keyring.activeId,
      created_at: created_at.toISOString(),
      needed_until:
        id === this.keyring.activeId ? null : isoTime(last_used_at.getTime() + this.quietMs + this.topicRetentionMs),
    }));
  }

  /** The key is on disk before anything is sealed with it. Older keys stay there, for the backups that need them. */
  async addKey(): Promise<void> {
    const { saveKeys, settings } = this.config;
    if (!saveKeys) {
      throw new Problem(
        409,
        'The keys come from AGENTDRIFT_ENCRYPTION_KEYS. Put the new key first in that list and restart each service; then re-encrypt.',
      );
    }
    const [previous, secrets] = [this.keyring.activeId, [newSecret('key'), ...settings.AGENTDRIFT_ENCRYPTION_KEYS]];
    saveKeys(secrets);
    settings.AGENTDRIFT_ENCRYPTION_KEYS = secrets;
    this.keyring.use(secrets);
    for (const id of [this.keyring.activeId, previous]) await noteKeyInUse(this.database, id);
    await sleep(WRITE_MS);
  }

  /**
   * Re-encrypts for a while, and saves its place. An old key is retired only by a complete pass that began after every
   * process had stopped using it, and after its last messages had left the topics.
   */
  async reseal(): Promise<ResealProgress> {
    const progress = await this.database.withLock('resealing', 'skip', async () => {
      const pass = await this.keys.resealing();
      let more = true;
      for (const end = Date.now() + WORK_PER_REQUEST_MS; more && Date.now() < end;)
        more = await this.keys.resealPage(pass, this.owners.sealedColumns);
      if (!more && pass.unreadable === 0) {
        await this.keys.retireUnusedSince(new Date(pass.startedAt - this.quietMs - this.topicRetentionMs));
      }
      return { done: !more, resealed: pass.resealed, unreadable: pass.unreadable };
    });
    if (!progress) throw new Problem(409, 'Another request is re-encrypting just now.');
    return { ...progress, keys: await this.list() };
  }
}
