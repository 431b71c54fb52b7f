import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress } from 'node:zlib';
import type { WatchState } from '@agentdrift/engine';
import { FAST_BROTLI } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import type { Transaction } from '../database.js';

const compress = promisify(brotliCompress);
const decompress = promisify(brotliDecompress);

/** Each environment's watch between looks. The caller holds the agent's lock. */
@Injectable()
export class WatchRepository {
  async load(tx: Transaction, environmentId: number): Promise<WatchState | null> {
    const [row] = await tx.query<{ state: Buffer }[]>('SELECT state FROM watches WHERE environment_id = $1', [
      environmentId,
    ]);
    return row ? (JSON.parse((await decompress(row.state, FAST_BROTLI)).toString()) as WatchState) : null;
  }

  async save(tx: Transaction, environmentId: number, state: WatchState): Promise<void> {
    await tx.query(
      'INSERT INTO watches VALUES ($1, $2) ON CONFLICT (environment_id) DO UPDATE SET state = excluded.state',
      [environmentId, await compress(JSON.stringify(state), FAST_BROTLI)],
    );
  }
}
