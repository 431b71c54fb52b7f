import type { Trace } from '@agentdrift/contracts';
import { Injectable } from '@nestjs/common';
import { textArray } from '../binary-arrays.js';
import { Database } from '../database.js';
import { type Binding, Keyring } from '../keyring.js';

const BLOCK_CHARS = 1_000_000;

const binding = (projectId: number): Binding => ({ projectId, purpose: 'block' });

interface Block {
  runIds: string[];
  lines: string[];
  chars: number;
}

function intoBlocks(traces: readonly Trace[]): Block[] {
  const blocks: Block[] = [];
  for (const trace of traces) {
    const line = JSON.stringify(trace);
    let block = blocks.at(-1);
    if (!block || block.chars + line.length > BLOCK_CHARS) blocks.push((block = { runIds: [], lines: [], chars: 0 }));
    block.runIds.push(trace.run_id);
    block.lines.push(line);
    block.chars += line.length;
  }
  return blocks;
}

/** Trace bodies, as sealed blocks of JSON Lines. A block's `run_ids` name its lines, in order. */
@Injectable()
export class BlockRepository {
  constructor(
    private readonly database: Database,
    private readonly keyring: Keyring,
  ) {}

  /** Gives the id of each trace's block. */
  async store(projectId: number, traces: readonly Trace[]): Promise<number[]> {
    const stored = intoBlocks(traces).map(async ({ runIds, lines }) => {
      const body = await this.keyring.seal(binding(projectId), lines.join('\n'));
      const [{ id }] = await this.database.query<[{ id: number }]>(
        'INSERT INTO trace_blocks (project_id, run_ids, body) VALUES ($1, $2, $3) RETURNING id',
        [projectId, textArray(runIds), body],
      );
      return runIds.map(() => id);
    });
    return (await Promise.all(stored)).flat();
  }

  /** Gives undefined once the body has gone. */
  async read(projectId: number, blockId: number, runId: string): Promise<Trace | undefined> {
    const [block] = await this.database.query<{ body: Buffer; position: number | null }[]>(
      'SELECT body, array_position(run_ids, $3) AS position FROM trace_blocks WHERE id = $2 AND project_id = $1',
      [projectId, blockId, runId],
    );
    if (!block?.position) return undefined;
    const lines = (await this.keyring.open(binding(projectId), block.body)).toString().split('\n');
    return JSON.parse(lines[block.position - 1]!) as Trace;
  }
}
