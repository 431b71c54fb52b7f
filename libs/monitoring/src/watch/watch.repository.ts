import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress } from 'node:zlib';
import { type Fingerprint, isIdKey, isLabel } from '@agentdrift/contracts';
import { type StoredWatch, upgradeWatch, type WatchState } from '@agentdrift/engine';
import type { Transaction } from '@agentdrift/platform';
import { FAST_BROTLI, idsOf } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { WatchRow } from './watch.entity.js';

const compress = promisify(brotliCompress);
const decompress = promisify(brotliDecompress);

/** A run of format version 1 had its ids only in its metadata, beside free text that may no longer be stored. */
function upgradeRun(run: Fingerprint): Fingerprint {
  const labels = Object.entries(run.metadata).filter(([key, value]) => isLabel(key, value) || isIdKey(key));
  return { ...run, ...idsOf(run), metadata: Object.fromEntries(labels) };
}

/** Each environment's watch between looks. The caller holds the agent's lock. */
@Injectable()
export class WatchRepository {
  async load(tx: Transaction, environmentId: number): Promise<WatchState | null> {
    const row = await tx.findOneBy(WatchRow, { environment_id: environmentId });
    if (!row) return null;
    return upgradeWatch(JSON.parse((await decompress(row.state, FAST_BROTLI)).toString()) as StoredWatch, upgradeRun);
  }

  async save(tx: Transaction, environmentId: number, state: WatchState): Promise<void> {
    const compressed = await compress(JSON.stringify(state), FAST_BROTLI);
    await tx.upsert(WatchRow, { environment_id: environmentId, state: compressed, format: state.version }, [
      'environment_id',
    ]);
  }
}
