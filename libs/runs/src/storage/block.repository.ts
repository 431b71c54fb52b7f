import { inGroups, LIMITS, type MappedSpan, type Trace } from '@agentdrift/contracts';
import { type Binding, bindingOf, Keyring, MissingKeyError } from '@agentdrift/platform';
import { outlineOf, restoreSteps } from '@agentdrift/traces';
import { Injectable } from '@nestjs/common';
import { SEALED } from '../privacy/sealed-columns.js';
import { BlobStore, type Block } from './blob-store.js';
import type { RunStub } from './run.reader.js';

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

/** A line of a block. It has `mapped_spans` if it came as OTLP spans. */
export type BlockLine = Trace & Partial<SpansLine>;

export const linesOf = (content: Buffer): string[] => content.toString().split('\n');

function traceIn(line: string): Trace {
  const { mapped_spans: _outline, ...trace } = JSON.parse(line) as BlockLine;
  return trace;
}

/** Trace bodies, as encrypted blocks of JSON Lines. A block's `runIds` name its lines, in order. */
@Injectable()
export class BlockRepository {
  constructor(
    private readonly blobs: BlobStore,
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
    return this.blobs.removeSpans(time);
  }

  /** Gives undefined once the body has gone. */
  async read(projectId: number, blockId: number, runId: string): Promise<Trace | undefined> {
    const [block] = await this.blobs.get(projectId, [blockId]);
    if (!block?.runIds.includes(runId)) return undefined;
    const lines = linesOf(await this.keyring.open(binding(projectId), block.body));
    return traceIn(lines[block.runIds.indexOf(runId)]!);
  }

  /** Gives undefined for a damaged block. Nobody can read it, and it must not hold up an erasure for ever. */
  openUnlessDamaged(projectId: number, { body }: Block): Promise<Buffer | undefined> {
    return this.keyring
      .open(binding(projectId), body)
      .catch((error: unknown) => (error instanceof MissingKeyError ? Promise.reject(error) : undefined));
  }

  /** Rewrites a block without some of its lines. One that is left empty, or is damaged, is removed. */
  removeLines(projectId: number, blockId: number, isRemoved: (runId: string, line: string) => boolean): Promise<void> {
    return this.blobs.update(projectId, blockId, async (block) => {
      const content = await this.openUnlessDamaged(projectId, block);
      const kept = (content ? linesOf(content) : [])
        .map((json, at) => ({ runId: block.runIds[at]!, json }))
        .filter(({ runId, json }) => !isRemoved(runId, json));
      return kept.length === 0
        ? null
        : { runIds: kept.map(({ runId }) => runId), body: await this.seal(projectId, kept) };
    });
  }

  private seal(projectId: number, lines: readonly { json: string }[]): Promise<Buffer> {
    return this.keyring.seal(binding(projectId), lines.map(({ json }) => json).join('\n'));
  }

  private insert(projectId: number, traces: readonly (Trace | SpansLine)[], holdsSpans: boolean): Promise<number[]> {
    const lines = traces.map((trace) => ({ runId: trace.run_id, json: JSON.stringify(trace) }));
    const stored = inGroups(lines, BLOCK_CHARS, ({ json }) => json.length).map((block) => {
      const runIds = block.map(({ runId }) => runId);
      // Not `await`, which would keep the lines in memory until the block is stored.
      return this.seal(projectId, block).then(async (body) => {
        const id = await this.blobs.put(projectId, { runIds, body, holdsSpans });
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
      const blocks = await this.blobs.get(projectId, unread.splice(0, BLOCKS_PER_READ));
      const contents = await Promise.all(blocks.map(({ body }) => this.keyring.open(binding(projectId), body)));
      for (const { id, runIds } of blocks) yield { id, runIds, lines: linesOf(contents.shift()!) };
    }
  }
}
