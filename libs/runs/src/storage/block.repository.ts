import { inGroups, LIMITS, type MappedSpan, type Trace } from '@agentdrift/contracts';
import { type Binding, bindingOf, Database, deleteBatch, Keyring, textArray } from '@agentdrift/platform';
import { outlineOf, restoreSteps } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import type { RunStub } from './run.reader.js';
import { SEALED } from '../privacy/sealed-columns.js';

const BLOCK_CHARS = 1_000_000;
const BLOCKS_PER_READ = 8;

const binding = (projectId: number): Binding => bindingOf(SEALED.blocks, projectId);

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

const linesOf = (content: Buffer): string[] => content.toString().split('\n');

function traceIn(line: string): Trace {
  const { mapped_spans: _outline, ...trace } = JSON.parse(line) as Trace & Partial<SpansLine>;
  return trace;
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
  storeSpans(projectId: number, deliveries: ReadonlyMap<string, SpanDelivery>): Promise<Map<string, number>> {
    const bodies: SpansLine[] = [];
    const pieces: SpansLine[] = [];
    for (const [run_id, { spans, run }] of deliveries) {
      if (run) bodies.push({ ...run, mapped_spans: outlineOf(spans) });
      else pieces.push({ run_id, mapped_spans: spans });
    }
    const traceIds = [...bodies, ...pieces].map(({ run_id }) => run_id);
    return Promise.all([this.insert(projectId, bodies, false), this.insert(projectId, pieces, true)]).then(
      (ids) => new Map(ids.flat().map((id, index) => [traceIds[index]!, id])),
    );
  }

  /**
   * The spans of each trace, oldest delivery first. `cut` says that there were more than can be assembled at once.
   * A block is opened once, however many of the traces it holds.
   */
  async readSpans(
    projectId: number,
    traces: readonly { traceId: string; blockIds: number[] }[],
  ): Promise<{ spans: Map<string, MappedSpan[]>; cut: boolean }> {
    const spans = new Map(traces.map(({ traceId }): [string, MappedSpan[]] => [traceId, []]));
    const blockIds = traces.flatMap((trace) => trace.blockIds);
    let chars = 0;
    for await (const block of this.opened(projectId, blockIds)) {
      for (const [at, line] of block.lines.entries()) {
        const found = spans.get(block.runIds[at]!);
        if (!found) continue;
        if (chars > LIMITS.otlpTraceChars) return { spans, cut: true };
        chars += line.length;
        const delivery = JSON.parse(line) as SpansLine;
        for (const span of restoreSteps(delivery.mapped_spans, delivery)) found.push(span);
      }
    }
    return { spans, cut: false };
  }

  /** The runs that still have bodies, with those, a block at a time and in the order that they were stored. */
  async *withBodies(projectId: number, runs: readonly RunStub[]): AsyncGenerator<[RunStub, Trace][]> {
    const unread = new Map(runs.map((run) => [run.run_id, run]));
    const blockIds = runs.map(({ block_id }) => block_id);
    for await (const { id, runIds, lines } of this.opened(projectId, blockIds)) {
      yield runIds.flatMap((runId, at) => {
        const run = unread.get(runId);
        if (run?.block_id !== id) return [];
        unread.delete(runId);
        return [[run, traceIn(lines[at]!)] as [RunStub, Trace]];
      });
    }
  }

  forgetSpansBefore(time: Date): Promise<boolean> {
    return deleteBatch(this.database, 'trace_blocks', 'holds_spans AND created_at < $1', [time]);
  }

  /** Gives undefined once the body has gone. */
  async read(projectId: number, blockId: number, runId: string): Promise<Trace | undefined> {
    const [block] = await this.database.query<{ body: Buffer; position: number | null }[]>(
      'SELECT body, array_position(run_ids, $3) AS position FROM trace_blocks WHERE id = $2 AND project_id = $1',
      [projectId, blockId, runId],
    );
    if (!block?.position) return undefined;
    const lines = linesOf(await this.keyring.open(binding(projectId), block.body));
    return traceIn(lines[block.position - 1]!);
  }

  private insert(projectId: number, traces: readonly (Trace | SpansLine)[], holdsSpans: boolean): Promise<number[]> {
    const lines = traces.map((trace) => ({ runId: trace.run_id, json: JSON.stringify(trace) }));
    const stored = inGroups(lines, BLOCK_CHARS, ({ json }) => json.length).map((block) => {
      const runIds = block.map(({ runId }) => runId);
      const sealing = this.keyring.seal(binding(projectId), block.map(({ json }) => json).join('\n'));
      return sealing.then(async (body) => {
        const [{ id }] = await this.database.query<[{ id: number }]>(
          'INSERT INTO trace_blocks (project_id, run_ids, body, holds_spans) VALUES ($1, $2, $3, $4) RETURNING id',
          [projectId, textArray(runIds), body, holdsSpans],
        );
        return runIds.map(() => id);
      });
    });
    return Promise.all(stored).then((ids) => ids.flat());
  }

  private async *opened(
    projectId: number,
    blockIds: readonly number[],
  ): AsyncGenerator<{ id: number; runIds: string[]; lines: string[] }> {
    const unread = [...new Set(blockIds)].sort((a, b) => a - b);
    while (unread.length > 0) {
      const blocks = await this.database.query<{ id: number; body: Buffer; run_ids: string[] }[]>(
        'SELECT id, body, to_json(run_ids) AS run_ids FROM trace_blocks WHERE id = ANY($2) AND project_id = $1 ORDER BY id',
        [projectId, unread.splice(0, BLOCKS_PER_READ)],
      );
      const contents = await Promise.all(blocks.map(({ body }) => this.keyring.open(binding(projectId), body)));
      for (const { id, run_ids } of blocks) yield { id, runIds: run_ids, lines: linesOf(contents.shift()!) };
    }
  }
}
