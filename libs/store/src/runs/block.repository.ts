import type { FingerprintedRun, MappedSpan, Trace } from '@agentdrift/contracts';
import { outlineOf, restoreSteps } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { textArray } from '../binary-arrays.js';
import { Database } from '../database.js';
import type { OtlpTrace } from '../intake/otlp-trace.repository.js';
import { type Binding, Keyring } from '../keyring.js';
import { bindingOf, SEALED } from '../privacy/sealed-columns.js';

const BLOCK_CHARS = 1_000_000;
const BLOCKS_PER_READ = 50;

const binding = (projectId: number): Binding => bindingOf(SEALED.blocks, projectId);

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

function traceIn(line: string): Trace {
  const { mapped_spans: _outline, ...trace } = JSON.parse(line) as Trace & Partial<SpansLine>;
  return trace;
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
    const blockIds = traces.flatMap((trace) => trace.blockIds);
    await this.eachLine(projectId, blockIds, (_blockId, traceId, line) => {
      const found = spans.get(traceId);
      if (!found) return;
      const delivery = JSON.parse(line) as SpansLine;
      for (const span of restoreSteps(delivery.mapped_spans, delivery)) found.push(span);
    });
    return spans;
  }

  /** The bodies that the runs still have, by run id. */
  async readAll(projectId: number, runs: readonly FingerprintedRun[]): Promise<Map<string, Trace>> {
    const blockOf = new Map(runs.map(({ fingerprint, block_id }) => [fingerprint.run_id, block_id]));
    const bodies = new Map<string, Trace>();
    await this.eachLine(projectId, [...blockOf.values()], (blockId, runId, line) => {
      if (blockOf.get(runId) === blockId && !bodies.has(runId)) bodies.set(runId, traceIn(line));
    });
    return bodies;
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
    return traceIn(lines[block.position - 1]!);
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

  private async eachLine(
    projectId: number,
    blockIds: readonly number[],
    visit: (blockId: number, runId: string, line: string) => void,
  ): Promise<void> {
    const unread = [...new Set(blockIds)];
    while (unread.length > 0) {
      const blocks = await this.database.query<{ id: number; body: Buffer; run_ids: string[] }[]>(
        'SELECT id, body, run_ids FROM trace_blocks WHERE id = ANY($2) AND project_id = $1',
        [projectId, unread.splice(0, BLOCKS_PER_READ)],
      );
      for (const { id, body, run_ids } of blocks) {
        const lines = await this.lines(projectId, body);
        run_ids.forEach((runId, at) => visit(id, runId, lines[at]!));
      }
    }
  }

  private async lines(projectId: number, body: Buffer): Promise<string[]> {
    return (await this.keyring.open(binding(projectId), body)).toString().split('\n');
  }
}
