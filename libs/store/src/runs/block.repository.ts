import type { MappedSpan, Trace } from '@agentdrift/contracts';
import { outlineOf, restoreSteps } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { textArray } from '../binary-arrays.js';
import { Database } from '../database.js';
import type { OtlpTrace } from '../intake/otlp-trace.repository.js';
import { type Binding, Keyring } from '../keyring.js';

const BLOCK_CHARS = 1_000_000;
const BLOCKS_PER_READ = 50;

const binding = (projectId: number): Binding => ({ projectId, purpose: 'block' });

interface Block {
  runIds: string[];
  lines: string[];
  chars: number;
}

/**
 * One delivery of an OTLP trace's spans, filed under the id of its first run. Where they made a run on their own, the
 * line is that run's body, and `mapped_spans` is only their outline.
 */
interface SpansLine extends Pick<Trace, 'run_id' | 'spans'> {
  mapped_spans: MappedSpan[];
}

export interface SpanDelivery {
  spans: MappedSpan[];
  /** The one run that these spans make on their own, if they do. */
  run: Trace | undefined;
}

function intoBlocks(traces: readonly (Trace | SpansLine)[]): Block[] {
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
  store(projectId: number, traces: readonly Trace[]): Promise<number[]> {
    return this.insert(projectId, traces, false);
  }

  /** Keeps OTLP spans, by trace id, for assembling later. Gives the id of each trace's block. */
  async storeSpans(projectId: number, deliveries: ReadonlyMap<string, SpanDelivery>): Promise<Map<string, number>> {
    const bodies: SpansLine[] = [];
    const pieces: SpansLine[] = [];
    for (const [run_id, { spans, run }] of deliveries) {
      if (run) bodies.push({ ...run, mapped_spans: outlineOf(spans) });
      else pieces.push({ run_id, mapped_spans: spans });
    }
    const ids = (
      await Promise.all([this.insert(projectId, bodies, false), this.insert(projectId, pieces, true)])
    ).flat();
    return new Map([...bodies, ...pieces].map(({ run_id }, index) => [run_id, ids[index]!]));
  }

  /** All the spans of each trace. A block is opened once, however many of the traces it holds. */
  async readSpans(projectId: number, traces: readonly OtlpTrace[]): Promise<Map<string, MappedSpan[]>> {
    const spans = new Map(traces.map(({ traceId }): [string, MappedSpan[]] => [traceId, []]));
    const blockIds = [...new Set(traces.flatMap((trace) => trace.blockIds))];
    while (blockIds.length > 0) {
      const blocks = await this.database.query<{ body: Buffer; run_ids: string[] }[]>(
        'SELECT body, run_ids FROM trace_blocks WHERE id = ANY($2) AND project_id = $1',
        [projectId, blockIds.splice(0, BLOCKS_PER_READ)],
      );
      for (const { body, run_ids } of blocks) {
        const lines = await this.lines(projectId, body);
        run_ids.forEach((traceId, at) => {
          const found = spans.get(traceId);
          if (!found) return;
          const line = JSON.parse(lines[at]!) as SpansLine;
          for (const span of restoreSteps(line.mapped_spans, line)) found.push(span);
        });
      }
    }
    return spans;
  }

  async forgetSpansBefore(time: Date): Promise<void> {
    await this.database.query('DELETE FROM trace_blocks WHERE holds_spans AND created_at < $1', [time]);
  }

  /** Gives undefined once the body has gone. */
  async read(projectId: number, blockId: number, runId: string): Promise<Trace | undefined> {
    const [block] = await this.database.query<{ body: Buffer; position: number | null }[]>(
      'SELECT body, array_position(run_ids, $3) AS position FROM trace_blocks WHERE id = $2 AND project_id = $1',
      [projectId, blockId, runId],
    );
    if (!block?.position) return undefined;
    const lines = await this.lines(projectId, block.body);
    const { mapped_spans: _outline, ...trace } = JSON.parse(lines[block.position - 1]!) as Trace & Partial<SpansLine>;
    return trace;
  }

  private async insert(
    projectId: number,
    traces: readonly (Trace | SpansLine)[],
    holdsSpans: boolean,
  ): Promise<number[]> {
    const stored = intoBlocks(traces).map(async ({ runIds, lines }) => {
      const body = await this.keyring.seal(binding(projectId), lines.join('\n'));
      const [{ id }] = await this.database.query<[{ id: number }]>(
        'INSERT INTO trace_blocks (project_id, run_ids, body, holds_spans) VALUES ($1, $2, $3, $4) RETURNING id',
        [projectId, textArray(runIds), body, holdsSpans],
      );
      return runIds.map(() => id);
    });
    return (await Promise.all(stored)).flat();
  }

  private async lines(projectId: number, body: Buffer): Promise<string[]> {
    return (await this.keyring.open(binding(projectId), body)).toString().split('\n');
  }
}
